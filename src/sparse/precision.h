/* The one rule for when a preconditioner may store numbers in fp32.

   Operators, vectors and all arithmetic are fp64. Only the stored coefficients of a preconditioner
   M may be rounded, which halves the bytes that each application reads. That is safe when the
   rounding error is small beside the error that M has anyway:

       eps32 * G  <=  0.01 * min(E, 1)                                      fp32_error_is_small()

   eps32 = 2^-23 is fp32's machine epsilon.
   E, the method's own error, is the relative distance of the unrounded M from A. For an incomplete
     factorisation it is the fill that a row drops, divided by the pivot. So exact and nearly exact
     factors, where E is about 0, stay in fp64.
   G >= 1, the amplification, says by how much applying M^-1 can magnify a relative change in the
     stored numbers: the growth in the triangular solves times the condition of the pivot blocks.

   The bound assumes that rounding is relative, so each stored number must also be in fp32's range,
   or be negligible beside its diagonal entry: fp32_holds(). Apart from safety, fp32 must be allowed
   (-pc_precision) and worth it: fp32_pays().

   Each method estimates its own E and G. If the rule fails, it builds again in fp64.

       ilu, icc, sor on CSR   E from a sample of rows. G = 10, given mild pivots and entries
       ilu, sor on a stencil  E and G are computed during the elimination
       multicolor             E = G = 1: what rounding takes from a coupling is added to the
                              diagonal, so row sums stay exact and only the range can fail

   The basis of GMRES has a rule of its own (gmres.c). All else is fp64: the direct solvers, jacobi,
   pbjacobi, and the operators and transfers of mg and gamg. Their smoothers are preconditioners,
   and follow this rule. On the device, a red-black smoother also gives the cycle's residual, from
   its own couplings. */
#pragma once

#include <float.h>
#include <krillkernel.h>
#include <stdbool.h>

/* Whether fp32 is worth trying for this many stored numbers. The limit, 240 kB of fp64, is a
   choice: reading fewer bytes gains nothing while they stay in a core's cache. Measured for CG with
   icc, the time in fp32 over that in fp64 is 1.04 for 4,400 numbers, 1.00 for 18,000 and 50,000,
   and 0.83 for 1.6 million. Pass the answer through fast_path(), so that a test can force it. */
KRILL_INLINE bool fp32_pays(double numbers) {
  return numbers >= 30000;
}

/* Whether `value` can be stored. The range leaves eight decades to fp32's limits, which keeps out
   subnormal numbers and overflow. A smaller value may underflow if it is negligible beside
   `diagonal`; pass 0 for that if no value is negligible. NaN and Inf cannot be stored. It has no
   branches, so a loop over it vectorises. */
KRILL_INLINE bool fp32_holds(double value, double diagonal) {
  const double size = fabs(value);
  return (size <= 1e30) & ((size >= 1e-30) | (size <= 1e-20 * fabs(diagonal)));
}

/* The inequality above, with G = `amplification` and E = `own_error`. The margin of 0.01 is a
   choice: an error that grows by a hundredth does not show in the number of iterations. */
KRILL_INLINE bool fp32_error_is_small(double amplification, double own_error) {
  return FLT_EPSILON * amplification <= 0.01 * (own_error > 1 ? 1 : own_error);
}
