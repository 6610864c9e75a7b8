/* Orderings of rows and columns. */
#pragma once

#include <petscis.h>

/* nd and metisnd are METIS's nested dissection; amd and qmd are approximate minimum degree.
   external leaves the choice to a factorisation. */
typedef const char *MatOrderingType;
#define MATORDERINGNATURAL "natural"
#define MATORDERINGRCM "rcm"
#define MATORDERINGND "nd"
#define MATORDERINGMETISND "metisnd"
#define MATORDERINGAMD "amd"
#define MATORDERINGQMD "qmd"
#define MATORDERINGROWLENGTH "rowlength"
#define MATORDERINGEXTERNAL "external"
/* For PetscOptionsFList(), which then takes any name. */
#define MatOrderingList ((PetscFunctionList)NULL)

/* Makes index sets that order the rows and the columns of this rank's diagonal block. */
PETSC_EXTERN PetscErrorCode MatGetOrdering(Mat A, MatOrderingType type, IS *rows, IS *columns);
