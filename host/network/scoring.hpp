#pragma once

#include "host/network/feed.hpp"
#include "host/network/results.hpp"

namespace catena {

/// Takes a classifier's outputs image by image. The largest output names the class, and the lowest index wins a tie.
class Scoring {
 public:
  /// `output` is the shape for `group` images. Throws an Error unless the labels, if any, match the feed's images in
  /// number.
  Scoring(Dimensions output, Index group, Samples* labels, const Feed* feed);

  void add(std::span<const float> outputs);
  void report(NetworkResult& result) const;

 private:
  Samples* labels_;
  Index classes_;
  bool is_list_;
  Index seen_ = 0;
  Index correct_ = 0;
  std::vector<float> first_;
};

}  // namespace catena
