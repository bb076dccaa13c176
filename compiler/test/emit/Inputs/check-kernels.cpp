// Runs emitted kernels and counts the elements that differ from plain loops.

#include "kernels.h"

#include <cstdio>

template <typename T>
static void fill(T *data, int count) {
  static unsigned state = 1;
  for (int i = 0; i < count; ++i) {
    state = state * 1664525 + 1013904223;
    data[i] = static_cast<T>(static_cast<int>(state >> 25) - 64);
  }
}

template <typename T, typename Expected>
static void report(const char *name, const T *actual, int count,
                   Expected expected) {
  int wrong = 0;
  for (int i = 0; i < count; ++i)
    wrong += !(std::abs(actual[i] - expected(i)) < 1e-3);
  std::printf("%s: %d of %d wrong\n", name, wrong, count);
}

int main() {
  int8_t a[8][12], b[12][8];
  int32_t c[8][8];
  fill(&a[0][0], 96);
  fill(&b[0][0], 96);
  gemm_i8(a, b, c);
  report("gemm_i8", &c[0][0], 64, [&](int i) {
    int sum = 0;
    for (int k = 0; k < 12; ++k)
      sum += a[i / 8][k] * b[k][i % 8];
    return sum;
  });

  float signal[48], filtered[48];
  fill(signal, 48);
  periodic_wave(signal, filtered);
  report("periodic_wave", filtered, 24,
         [&](int i) { return signal[(i + 1) % 24] - signal[(i + 23) % 24]; });

  resonator(signal, filtered);
  double y[50] = {};
  report("resonator", filtered, 48, [&](int i) {
    return y[i + 2] = signal[i] + 1.2 * y[i + 1] - 0.72 * y[i];
  });

  int32_t samples[20], weights[5], out[32];
  fill(samples, 20);
  fill(weights, 5);
  padded_conv_1d(samples, weights, out);
  report("padded_conv_1d", out, 20, [&](int i) {
    int sum = 0;
    for (int j = std::max(i - 2, 0); j <= std::min(i + 2, 19); ++j)
      sum += samples[j] * weights[j - i + 2];
    return sum;
  });

  upsample(samples, out);
  report("upsample", out, 32,
         [&](int i) { return samples[i / 2] * (i % 2 ? -181 : 256); });
}
