// One radix-2 pass of an FFT, in place. All checks are affine.
#include "../checks.h"

// `restrict` says what `&mut` says in Rust, whose twin this is too.
static void butterflies(T *restrict re, size_t re_len, T *restrict im, size_t im_len, const T *wr,
                        size_t wr_len, const T *wi, size_t wi_len, size_t groups, size_t half) {
  for (size_t g = 0; g < groups; g++)
    for (size_t k = 0; k < half; k++) {
      size_t top = 2 * half * g + k, bottom = top + half;
      T tr = AT(wr, k) * AT(re, bottom) - AT(wi, k) * AT(im, bottom);
      T ti = AT(wr, k) * AT(im, bottom) + AT(wi, k) * AT(re, bottom);
      AT(re, bottom) = AT(re, top) - tr;
      AT(im, bottom) = AT(im, top) - ti;
      AT(re, top) += tr;
      AT(im, top) += ti;
    }
}
