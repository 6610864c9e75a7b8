/* When a preconditioner that keeps parts from an earlier matrix, as gamg keeps its prolongators,
   has stopped serving. Only the iterations can tell: a small change may ruin it, and a large one
   may be harmless. It is built anew once it has cost as many extra iterations as that would, so at
   most twice the least possible is lost. */
#pragma once

#include "ksp/ksp.h"

/* Whether a new set-up would give a different preconditioner, and the program allows one. */
bool wear_is_possible(KSP ksp);
/* Whether the running pass alone has cost that many. */
bool wear_stops_pass(KSP ksp);
/* Whether the passes since the last new set-up have. */
bool wear_is_due(KSP ksp);
/* Counts the pass that has just ended. */
void wear_record(KSP ksp);
