#include "sim/isa/datapath.hpp"

namespace catena {

Word Evaluator::operator()(Primitive primitive, Word a, Word b, Word c) const {
  return lane::evaluate(primitive, a, b, c);
}

}  // namespace catena
