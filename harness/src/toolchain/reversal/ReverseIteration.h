// Stands in for LLVM's header of this name, so that the project's own code
// walks backwards over each container that is ordered by address.
//
// It is C++11, since it is compiled with the project's flags.

#ifndef SAMEBITS_REVERSE_ITERATION_H
#define SAMEBITS_REVERSE_ITERATION_H
#pragma GCC system_header

// Other headers rely on what the original includes.
#define shouldReverseIterate shouldLibrariesReverseIterate
#include_next "llvm/Support/ReverseIteration.h"
#undef shouldReverseIterate

#include <tuple>
#include <type_traits>
#include <utility>

namespace samebits {

// How LLVM's and MLIR's handles give up their pointer.
template <class Key>
auto wrapsPointer(const Key *key)
    -> decltype(key->getAsOpaquePointer(), std::true_type());
template <class Key>
auto wrapsPointer(const Key *key)
    -> decltype(key->getOpaqueValue(), std::true_type());
std::false_type wrapsPointer(...);

// LLVM's own test would take in 64-bit integers, whose order is the same
// everywhere, and leave out ops and pairs. A key that only converts to a
// pointer must not count: ValueMap's does, and its iterators have no tag.
template <class Key>
struct IsHashedByAddress
    : std::integral_constant<bool, std::is_pointer<Key>::value ||
                                       decltype(wrapsPointer(
                                           std::declval<Key *>()))::value> {};

template <>
struct IsHashedByAddress<std::tuple<>> : std::false_type {};

template <class First, class... Rest>
struct IsHashedByAddress<std::tuple<First, Rest...>>
    : std::integral_constant<
          bool, IsHashedByAddress<First>::value ||
                    IsHashedByAddress<std::tuple<Rest...>>::value> {};

template <class First, class Second>
struct IsHashedByAddress<std::pair<First, Second>>
    : IsHashedByAddress<std::tuple<First, Second>> {};

} // namespace samebits

// LLVM's libraries hold plain copies of the inline functions that make and move
// these iterators. The tag gives ours other symbols. Without it, the linker
// could join a plain `begin` to a reversed `++`.
#define SAMEBITS_REVERSED __attribute__((abi_tag("samebits_reversed")))

namespace llvm {

class SAMEBITS_REVERSED SmallPtrSetIteratorImpl;
template <typename>
class SAMEBITS_REVERSED SmallPtrSetIterator;
template <typename, typename, typename, typename, bool>
class SAMEBITS_REVERSED DenseMapIterator;

namespace detail {
// Its iterators are nested classes, which cannot be declared ahead.
template <typename, typename, typename>
class SAMEBITS_REVERSED DenseSetImpl;
} // namespace detail

template <class Key = void *>
SAMEBITS_REVERSED constexpr bool shouldReverseIterate() {
  return samebits::IsHashedByAddress<Key>::value;
}

} // namespace llvm

#undef SAMEBITS_REVERSED
#endif
