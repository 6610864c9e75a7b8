/* The built-in methods, with what docs/integrators.md says of each. */
#pragma once

#include <stdbool.h>

typedef struct {
  const char *options;
  bool is_implicit;
  int order;
  int estimate_order; /* 0 for none */
  int dense_order;    /* 0 if it has no dense output of its own */
  bool takes_dae;     /* and has its order in all unknowns of one of index 1 */
} Method;

#define RK(name) "-ts_type rk -ts_rk_type " name, false
#define SSP(name) "-ts_type ssp -ts_ssp_type " name, false
#define IMEX(name) "-ts_type arkimex -ts_arkimex_type " name, true
#define ROSW(name) "-ts_type rosw -ts_rosw_type " name, true

/* clang-format off */
static const Method methods[] = {
  {RK("1fe"), 1, 0, 1, false},       {RK("2a"), 2, 1, 2, false},       {RK("2b"), 2, 0, 2, false},
  {RK("3"), 3, 0, 2, false},         {RK("3bs"), 3, 2, 3, false},      {RK("4"), 4, 0, 3, false},
  {RK("5f"), 5, 4, 3, false},        {RK("5dp"), 5, 4, 4, false},      {RK("5bs"), 5, 4, 4, false},
  {SSP("rks2"), 2, 0, 0, false},     {SSP("rks2 -ts_ssp_num_stages 2"), 2, 0, 0, false},
  {SSP("rks3"), 3, 0, 0, false},     {SSP("rks3 -ts_ssp_num_stages 4"), 3, 0, 0, false},
  {SSP("rk104"), 4, 0, 0, false},    {SSP("rks3 -ts_ssp_nstages 16"), 3, 0, 0, false},
  {IMEX("1bee"), 1, 1, 1, true},     {IMEX("a2"), 2, 1, 1, true},      {IMEX("l2"), 2, 1, 1, false},
  {IMEX("2c"), 2, 1, 2, true},       {IMEX("2d"), 2, 1, 2, true},      {IMEX("2e"), 2, 1, 2, true},
  {IMEX("ars122"), 2, 1, 1, false},  {IMEX("prssp2"), 2, 0, 2, true},  {IMEX("3"), 3, 2, 2, true},
  {IMEX("ars443"), 3, 0, 3, true},   {IMEX("bpr3"), 3, 0, 2, true},    {IMEX("4"), 4, 3, 3, true},
  {IMEX("5"), 5, 4, 3, true},
  {ROSW("theta1"), 1, 0, 1, true},   {ROSW("theta2"), 2, 0, 1, false}, {ROSW("2m"), 2, 1, 2, false},
  {ROSW("2p"), 2, 1, 2, false},      {ROSW("ra3pw"), 3, 2, 2, true},   {ROSW("ra34pw2"), 3, 2, 3, true},
  {ROSW("rodas3"), 3, 2, 2, true},   {ROSW("sandu3"), 3, 2, 2, false}, {ROSW("shamp4"), 4, 3, 2, false}};
/* clang-format on */
