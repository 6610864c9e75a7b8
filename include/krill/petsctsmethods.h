/* The Runge-Kutta families of time steppers. petscts.h includes this file.

   A setter does nothing if the stepper has another type, so that an option can choose one. In a
   table that is registered, a matrix is s by s, row by row. The array of a dense output is s by p:
   entry [i][q] is the coefficient of theta^(q + 1) in the weight of stage i. Without it, Krill
   derives one. A table lasts until PetscFinalize(), and must be registered on every rank. */
#pragma once

#include "petscts.h"

typedef const char *TSRKType;
#define TSRK1FE "1fe"
#define TSRK2A "2a"
#define TSRK2B "2b"
#define TSRK3 "3"
#define TSRK3BS "3bs"
#define TSRK4 "4"
#define TSRK5F "5f"
#define TSRK5DP "5dp"
#define TSRK5BS "5bs"

/* Chooses the explicit Runge-Kutta method. */
PETSC_EXTERN PetscErrorCode TSRKSetType(TS ts, TSRKType type);
/* Gives its name. */
PETSC_EXTERN PetscErrorCode TSRKGetType(TS ts, TSRKType *type);
/* Gives its order. */
PETSC_EXTERN PetscErrorCode TSRKGetOrder(TS ts, PetscInt *order);
/* Adds an explicit method. b is by default the last row of A, and c its row sums. The embedded
   weights and the dense output may be NULL too. */
PETSC_EXTERN PetscErrorCode TSRKRegister(TSRKType name, PetscInt order, PetscInt s,
                                         const PetscReal A[], const PetscReal b[],
                                         const PetscReal c[], const PetscReal bembed[], PetscInt p,
                                         const PetscReal binterp[]);

typedef const char *TSSSPType;
#define TSSSPRKS2 "rks2"
#define TSSSPRKS3 "rks3"
#define TSSSPRK104 "rk104"

/* Chooses the strong-stability-preserving method, with its usual number of stages. */
PETSC_EXTERN PetscErrorCode TSSSPSetType(TS ts, TSSSPType type);
/* Gives its name. */
PETSC_EXTERN PetscErrorCode TSSSPGetType(TS ts, TSSSPType *type);
/* Sets the number of stages: 2 or more for rks2, and a square from 4 on for rks3. */
PETSC_EXTERN PetscErrorCode TSSSPSetNumStages(TS ts, PetscInt stages);
/* Gives it. */
PETSC_EXTERN PetscErrorCode TSSSPGetNumStages(TS ts, PetscInt *stages);

typedef const char *TSARKIMEXType;
#define TSARKIMEX1BEE "1bee"
#define TSARKIMEXA2 "a2"
#define TSARKIMEXL2 "l2"
#define TSARKIMEXARS122 "ars122"
#define TSARKIMEX2C "2c"
#define TSARKIMEX2D "2d"
#define TSARKIMEX2E "2e"
#define TSARKIMEXPRSSP2 "prssp2"
#define TSARKIMEX3 "3"
#define TSARKIMEXBPR3 "bpr3"
#define TSARKIMEXARS443 "ars443"
#define TSARKIMEX4 "4"
#define TSARKIMEX5 "5"

/* Chooses the additive Runge-Kutta method. */
PETSC_EXTERN PetscErrorCode TSARKIMEXSetType(TS ts, TSARKIMEXType type);
/* Gives its name. */
PETSC_EXTERN PetscErrorCode TSARKIMEXGetType(TS ts, TSARKIMEXType *type);
/* Has the implicit part of the method take the right-hand side G too. */
PETSC_EXTERN PetscErrorCode TSARKIMEXSetFullyImplicit(TS ts, PetscBool fully_implicit);
/* Tells whether it does. */
PETSC_EXTERN PetscErrorCode TSARKIMEXGetFullyImplicit(TS ts, PetscBool *fully_implicit);
/* Adds an additive method; the names that end in t are of its implicit part. All but At and A may
   be NULL: bt is then the last row of At, the abscissae are row sums, and the explicit part has the
   implicit part's weights. */
PETSC_EXTERN PetscErrorCode TSARKIMEXRegister(TSARKIMEXType name, PetscInt order, PetscInt s,
                                              const PetscReal At[], const PetscReal bt[],
                                              const PetscReal ct[], const PetscReal A[],
                                              const PetscReal b[], const PetscReal c[],
                                              const PetscReal bembedt[], const PetscReal bembed[],
                                              PetscInt p, const PetscReal binterpt[],
                                              const PetscReal binterp[]);

typedef const char *TSRosWType;
#define TSROSWTHETA1 "theta1"
#define TSROSWTHETA2 "theta2"
#define TSROSW2M "2m"
#define TSROSW2P "2p"
#define TSROSWRA3PW "ra3pw"
#define TSROSWRA34PW2 "ra34pw2"
#define TSROSWRODAS3 "rodas3"
#define TSROSWSANDU3 "sandu3"
#define TSROSWSHAMP4 "shamp4"

/* Chooses the Rosenbrock method. */
PETSC_EXTERN PetscErrorCode TSRosWSetType(TS ts, TSRosWType type);
/* Gives its name. */
PETSC_EXTERN PetscErrorCode TSRosWGetType(TS ts, TSRosWType *type);
/* Has each stage compute its own Jacobian, which lowers the order of most methods. */
PETSC_EXTERN PetscErrorCode TSRosWSetRecomputeJacobian(TS ts, PetscBool recompute);
/* Adds a Rosenbrock method, in the untransformed form. Gamma has one positive number all along its
   diagonal. The embedded weights and the dense output may be NULL. */
PETSC_EXTERN PetscErrorCode TSRosWRegister(TSRosWType name, PetscInt order, PetscInt s,
                                           const PetscReal A[], const PetscReal Gamma[],
                                           const PetscReal b[], const PetscReal bembed[],
                                           PetscInt p, const PetscReal binterp[]);
