#pragma once
// `catena make`. The authors' Makefiles name their tools by path and their cross-compiler by name, so no variable
// replaces them all. Instead make is given Catena as its shell, which swaps the tools in each recipe line.

#include <string>
#include <vector>

namespace catena::cc {

/// The first argument with which make and the rewritten recipes call Catena back.
inline constexpr std::string_view kRecipeWord = "make-recipe";

int make(const std::vector<std::string>& arguments);
int run_recipe(const std::vector<std::string>& arguments);

/// A shell command with the authors' tools replaced by calls of `catena`, which is a word of the shell.
std::string rewrite_recipe(const std::string& command, const std::string& catena);

}  // namespace catena::cc
