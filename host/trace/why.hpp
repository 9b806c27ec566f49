#pragma once

#include <set>

#include "host/trace/journal.hpp"
#include "host/trace/provenance.hpp"
#include "host/trace/window.hpp"

namespace catena {

/// Finds where one element of an output lies, and follows the launches whose stores can reach it.
class Why final : public Tracer {
 public:
  /// `element` is "0,3,5,7", "1234" or either in brackets after a name.
  Why(std::string_view element, const ChosenWindow& window, const Journal& journal);

  void begin_kernel(const KernelLayout& layout) override;
  Interest announce(const LaunchEvent& event) override;
  std::uint64_t begin(const LaunchEvent& event, int chip, std::uint64_t start) override;
  void observe(const TracedOperation& operation) override { provenance_.observe(operation); }
  void end() override { provenance_.end(); }

  /// Throws an Error if nothing stored to the element.
  [[nodiscard]] std::string answer() const;

 private:
  void find_in_program(const LaunchEvent& event);
  [[nodiscard]] bool reaches(const LaunchEvent& event, int chip) const;
  [[nodiscard]] Provenance::Place locate(const LaunchEvent& event, int chip, const Mop& mop, Word low) const;

  const ChosenWindow& window_;
  const Journal& journal_;
  std::string name_;  ///< of a layer, or of the pointer that a region stores through
  Dimensions indices_;

  std::string element_;  ///< in full, once it has been found
  Index index_ = 0;      ///< in a kernel's output
  KernelLayout layout_;
  bool host_relu_ = false;
  std::optional<Address> target_;
  std::set<std::string> pointers_;  ///< that stores have used, for a message
  std::set<ProgramPtr> programs_;   ///< the causes point into these
  Provenance provenance_;
};

}  // namespace catena
