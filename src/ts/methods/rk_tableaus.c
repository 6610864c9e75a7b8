/* Explicit Runge-Kutta methods. Most are in Hairer, Norsett and Wanner, Solving Ordinary
   Differential Equations I, II.1 and II.5. */
#include "ts/methods/tableau.h"

/* clang-format off */
const Tableau rk_tableaus[] = {
  /* Bogacki and Shampine, A 3(2) pair of Runge-Kutta formulas, Appl. Math. Lett. 2 (1989) */
  {"3bs", .order = 3, .stages = 4, .explicit_part = {
     .a = {{0}, {0.5}, {0, 0.75}, {2.0 / 9, 1.0 / 3, 4.0 / 9}},
     .embedded = {7.0 / 24, 0.25, 1.0 / 3, 0.125}}},
  /* Euler */
  {"1fe", .order = 1, .stages = 1, .explicit_part = {.b = {1}}},
  /* Heun */
  {"2a", .order = 2, .stages = 2,
   .explicit_part = {.a = {{0}, {1}}, .b = {0.5, 0.5}, .embedded = {1}}},
  /* The midpoint rule */
  {"2b", .order = 2, .stages = 2, .explicit_part = {.a = {{0}, {0.5}}, .b = {0, 1}}},
  /* Of the family with c_2 = c_3 = 2/3, the member with b_3 = 1/4 */
  {"3", .order = 3, .stages = 3,
   .explicit_part = {.a = {{0}, {2.0 / 3}, {-1.0 / 3, 1}}, .b = {0.25, 0.5, 0.25}}},
  /* Kutta's classical method */
  {"4", .order = 4, .stages = 4, .explicit_part = {
     .a = {{0}, {0.5}, {0, 0.5}, {0, 0, 1}},
     .b = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6}}},
  /* Fehlberg's 4(5), going on with the solution of order 5 */
  {"5f", .order = 5, .stages = 6, .explicit_part = {
     .a = {{0},
           {0.25},
           {3.0 / 32, 9.0 / 32},
           {1932.0 / 2197, -7200.0 / 2197, 7296.0 / 2197},
           {439.0 / 216, -8, 3680.0 / 513, -845.0 / 4104},
           {-8.0 / 27, 2, -3544.0 / 2565, 1859.0 / 4104, -11.0 / 40}},
     .b = {16.0 / 135, 0, 6656.0 / 12825, 28561.0 / 56430, -9.0 / 50, 2.0 / 55},
     .embedded = {25.0 / 216, 0, 1408.0 / 2565, 2197.0 / 4104, -0.2}}},
  /* Dormand and Prince's 5(4) */
  {"5dp", .order = 5, .stages = 7, .explicit_part = {
     .a = {{0},
           {0.2},
           {3.0 / 40, 9.0 / 40},
           {44.0 / 45, -56.0 / 15, 32.0 / 9},
           {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
           {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
           {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}},
     .embedded = {5179.0 / 57600, 0, 7571.0 / 16695, 393.0 / 640, -92097.0 / 339200, 187.0 / 2100,
                  1.0 / 40}}},
  /* Bogacki and Shampine, An efficient Runge-Kutta (4,5) pair, Comput. Math. Appl. 32 (1996) */
  {"5bs", .order = 5, .stages = 8, .explicit_part = {
     .a = {{0},
           {1.0 / 6},
           {2.0 / 27, 4.0 / 27},
           {183.0 / 1372, -162.0 / 343, 1053.0 / 1372},
           {68.0 / 297, -4.0 / 11, 42.0 / 143, 1960.0 / 3861},
           {597.0 / 22528, 81.0 / 352, 63099.0 / 585728, 58653.0 / 366080, 4617.0 / 20480},
           {174197.0 / 959244, -30942.0 / 79937, 8152137.0 / 19744439, 666106.0 / 1039181,
            -29421.0 / 29068, 482048.0 / 414219},
           {587.0 / 8064, 0, 4440339.0 / 15491840, 24353.0 / 124800, 387.0 / 44800, 2152.0 / 5985,
            7267.0 / 94080}},
     .embedded = {2479.0 / 34992, 0, 123.0 / 416, 612941.0 / 3411720, 43.0 / 1440, 2272.0 / 6561,
                  79937.0 / 1113912, 3293.0 / 556956}}},
  {.name = ""}};
/* clang-format on */
