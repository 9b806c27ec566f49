#include "host/network/scoring.hpp"

#include <cmath>

#include "sim/error.hpp"

namespace catena {
namespace {

constexpr Index kImagesShown = 10;

}  // namespace

Scoring::Scoring(Dimensions output, Index group, Samples* labels, const Feed* feed)
    : labels_{labels}, classes_{count_elements(output, "the output") / group} {
  const std::string shape = describe(output);
  std::erase(output, 1);
  is_list_ = std::ssize(output) <= (group > 1 ? 2 : 1);
  if (labels == nullptr) return;
  if (feed == nullptr) fail("{}: labels need the images that they belong to, as --input", labels->name);
  if (!is_list_) fail("{}: the model's output, {}, is not one list of classes for each image", labels->name, shape);
  if (labels->shape[0] != feed->available())
    fail("{} has {} labels, but there are {} images", labels->name, grouped(labels->shape[0]),
         grouped(feed->available()));
}

void Scoring::add(std::span<const float> outputs) {
  if (!is_list_) return;
  std::vector<float> labels(outputs.size() / classes_);
  if (labels_ != nullptr) labels_->read(labels);
  for (const float label : labels) {
    const std::span<const float> scores = outputs.first(classes_);
    outputs = outputs.subspan(classes_);
    if (seen_++ < kImagesShown) first_.insert(first_.end(), scores.begin(), scores.end());
    if (labels_ == nullptr) continue;
    if (classes_ == 1) fail("{}: the model has one output, and an accuracy needs one for each class", labels_->name);
    if (label != std::trunc(label) || label < 0 || label >= static_cast<float>(classes_))
      fail("{}: label number {} is {}, but the model's classes are 0 to {}", labels_->name, seen_, label, classes_ - 1);
    const bool defined = std::ranges::none_of(scores, [](float score) { return std::isnan(score); });
    if (defined && std::ranges::max_element(scores) - scores.begin() == static_cast<Index>(label)) ++correct_;
  }
}

void Scoring::report(NetworkResult& result) const {
  if (!is_list_) return;
  result.first_outputs = {{std::ssize(first_) / classes_, classes_}, first_};
  if (labels_ != nullptr) result.accuracy = static_cast<double>(correct_) / static_cast<double>(seen_);
}

}  // namespace catena
