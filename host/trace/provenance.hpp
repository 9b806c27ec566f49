#pragma once

#include <unordered_map>

#include "sim/trace/events.hpp"

namespace catena {

/// One 32-bit lane of a value, and what it was made from. Addresses are not followed.
struct Cause {
  const Statement* statement = nullptr;  ///< none for a constant, or where the trail ends
  std::string text;
  std::optional<Word> bits;
  std::uint64_t launch = 0;
  int chip = 0;
  std::uint64_t cycle = 0;
  std::vector<int> inputs;  ///< indices of causes
  int height = 0;           ///< the longest way from here to a leaf
};

/// Keeps the causes of the last store to one address, from launch to launch.
class Provenance {
 public:
  /// What is at an address that a load or store reaches, and whether it is the element that is asked about.
  struct Place {
    std::string name;
    bool sought = false;
  };
  using Locate = std::function<Place(const Mop& mop, Word address)>;

  /// The launch must live until `end`.
  void begin(const LaunchEvent& event, int chip, Address target, Locate locate);
  void observe(const TracedOperation& operation);
  void end();

  [[nodiscard]] const std::vector<Cause>& causes() const { return causes_; }
  /// The index of the last store; none if there has been none.
  [[nodiscard]] std::optional<int> root() const { return root_; }

 private:
  /// Counts a launch's operations: iteration × statements + statement.
  using Position = std::uint64_t;

  struct Record {
    std::array<std::uint64_t, 5> operands;
    std::array<std::uint64_t, 4> results;
  };
  struct Lane {
    Position position;
    int lane;  ///< of the operation's results, two to each
  };

  [[nodiscard]] const Record& at(Position position) const { return records_[position % records_.size()]; }
  [[nodiscard]] const Statement& statement_at(Position position) const;
  [[nodiscard]] Word address_of(Lane lane) const;
  [[nodiscard]] std::uint64_t key_of(Lane lane) const;
  /// A load of a word or a byte, whose high lane is zero.
  [[nodiscard]] bool is_one_lane(Value value) const;
  void note_store(const Mop& mop);

  void explain_store();
  int cause_of(Lane lane);
  int cause_of(Value value, std::uint64_t iteration, int half);
  int leaf(std::string text, std::optional<Word> bits);
  std::vector<int> follow(Lane lane, const Exe& exe, std::string& text);
  std::vector<int> follow(Lane lane, const Mop& mop, std::string& text);

  const Launch* launch_ = nullptr;
  std::uint64_t number_ = 0;
  int chip_ = 0;
  Address target_ = 0;
  Locate locate_;
  std::vector<int> makers_;
  std::uint64_t start_ = 0;
  std::vector<Record> records_;  ///< a ring of the latest
  Position next_ = 0;
  std::unordered_map<std::uint64_t, std::vector<Lane>> stores_;  ///< by row and address
  std::optional<Lane> unexplained_;                              ///< the last store to the target
  std::unordered_map<std::uint64_t, int> known_;                 ///< by position and lane
  std::vector<std::pair<Lane, int>> found_;                      ///< in the present explanation

  std::vector<Cause> causes_;
  std::optional<int> root_;
  std::optional<int> earlier_root_;  ///< from before this launch
  std::size_t earlier_causes_ = 0;
  bool uses_earlier_ = false;
};

}  // namespace catena
