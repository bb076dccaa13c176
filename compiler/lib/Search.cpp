// Two planted mistakes that are far from their symptoms, in Faults.cpp.

#include "hls/Search.h"

#include "llvm/ADT/DenseSet.h"

#include <ctime>
#include <random>

using namespace mlir;

static std::minstd_rand guesses;

void hls::seedSearch() { guesses.seed(std::time(nullptr)); }

int32_t hls::nextGuess() { return guesses(); }

SmallVector<Value> hls::withoutRepeats(ArrayRef<Value> values) {
  DenseSet<Value> distinct(values.begin(), values.end());
  SmallVector<Value> listed;
  for (Value value : distinct)
    listed.push_back(value);
  return listed;
}
