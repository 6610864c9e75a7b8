/* Rosenbrock and W-methods, from

   - Rang and Angermann, New Rosenbrock W-methods of order 3 for partial differential algebraic
     equations of index 1, BIT 45 (2005);
   - Sandu, Verwer, Blom, Spee, Carmichael and Potra, Benchmarking stiff ODE solvers for atmospheric
     chemistry problems II: Rosenbrock solvers, Atmos. Environ. 31 (1997);
   - Verwer, Spee, Blom and Hundsdorfer, A second-order Rosenbrock method applied to photochemical
     dispersion problems, SIAM J. Sci. Comput. 20 (1999);
   - Shampine, Implementation of Rosenbrock methods, ACM Trans. Math. Softw. 8 (1982). */
#include "ts/methods/tableau.h"

/* clang-format off */
#define L_STABLE 0.435866521508459   /* the gamma with which three stages of order 3 are that */
#define A_STABLE 0.78867513459481287 /* (3 + sqrt(3)) / 6 */

/* Verwer's ROS2 */
#define ROS2(name, gamma)                                                       \
  {name, .order = 2, .stages = 2, .is_w_method = true,                          \
   .explicit_part = {.a = {{0}, {1}}, .b = {0.5, 0.5}, .embedded = {1}},        \
   .implicit_part = {.a = {{(gamma)}, {-2 * (gamma), (gamma)}}}}

const Tableau rosw_tableaus[] = {
  /* Rang and Angermann's ROS34PW2 */
  {"ra34pw2", .order = 3, .stages = 4, .is_w_method = true,
   .explicit_part = {
     .a = {{0}, {2 * L_STABLE}, {0.84457060015369423, -0.11299064236484185}, {0, 0, 1}},
     .b = {0.24212380706095346, -1.2232505839045147, 1.5452602553351020, L_STABLE},
     .embedded = {0.37810903145819369, -0.096042292212423178, 0.5, L_STABLE / 2}},
   .implicit_part = {
     .a = {{L_STABLE},
           {-2 * L_STABLE, L_STABLE},
           {-0.90338057013044082, 0.054180672388095326, L_STABLE},
           {0.24212380706095346, -1.2232505839045147, 0.54526025533510214, L_STABLE}}}},
  /* Their ROS3Pw. Its spare stage is the third with 0.1 of Gamma's row moved, which makes the second
     estimate about as large as that of ROS34PW2. */
  {"ra3pw", .order = 3, .stages = 3, .has_spare_stage = true,
   .explicit_part = {
     .a = {{0}, {2 * A_STABLE}, {0.5}, {0.5}},
     .b = {0.10566243270259355, 0.049038105676657971, 0.84529946162074843},
     .embedded = {-0.17863279495408180, 1.0 / 3, 0.84529946162074843}},
   .implicit_part = {
     .a = {{A_STABLE},
           {-2 * A_STABLE, A_STABLE},
           {-0.67075317547305480, -0.17075317547305482, A_STABLE},
           {-0.77075317547305480, -0.17075317547305482, 0.1, A_STABLE}}}},
  /* Sandu's RODAS3 */
  {"rodas3", .order = 3, .stages = 4,
   .explicit_part = {
     .a = {{0}, {0}, {1}, {0.75, -0.25, 0.5}},
     .b = {5.0 / 6, -1.0 / 6, -1.0 / 6, 0.5},
     .embedded = {0.75, -0.25, 0.5}},
   .implicit_part = {
     .a = {{0.5}, {1, 0.5}, {-0.25, -0.25, 0.5}, {1.0 / 12, 1.0 / 12, -2.0 / 3, 0.5}}}},
  /* Sandu's ROS3 */
  {"sandu3", .order = 3, .stages = 3,
   .explicit_part = {
     .a = {{0}, {L_STABLE}, {L_STABLE}},
     .b = {-0.7545741238540432, 1.9410040706196443, -0.18642994676560104},
     .embedded = {-1.5335874578414959, 2.817451311486258, -0.28386385364476185}},
   .implicit_part = {
     .a = {{L_STABLE}, {-0.19294655696029095, L_STABLE}, {0, 1.7492714812579468, L_STABLE}}}},
  /* Shampine */
  {"shamp4", .order = 4, .stages = 4,
   .explicit_part = {
     .a = {{0}, {1}, {12.0 / 25, 3.0 / 25}, {12.0 / 25, 3.0 / 25}},
     .b = {8.0 / 27, 0.125, 0, 125.0 / 216},
     .embedded = {16.0 / 27, 7.0 / 24, 25.0 / 216}},
   .implicit_part = {
     .a = {{0.5}, {-2, 0.5}, {33.0 / 25, 0.6, 0.5}, {-7.0 / 125, -57.0 / 250, -0.1, 0.5}}}},
  ROS2("2m", 1 - M_SQRT1_2),
  ROS2("2p", 1 + M_SQRT1_2),
  /* One Newton step of backward Euler, and of the midpoint rule */
  {"theta1", .order = 1, .stages = 1, .is_w_method = true,
   .explicit_part = {.b = {1}}, .implicit_part = {.a = {{1}}}},
  {"theta2", .order = 2, .stages = 1, .explicit_part = {.b = {1}}, .implicit_part = {.a = {{0.5}}}},
  {.name = ""}};
/* clang-format on */
