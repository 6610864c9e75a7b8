/* MatProductCreate and its family. The result remembers its factors, and each step refills it
   through the products of product.c, which keep the symbolic work. */
#include "mat/product_private.h"

const char *const MatProductTypes[] = {"UNSPECIFIED", "AB",   "AtB", "ABt",
                                       "PtAP",        "RARt", "ABC", "MatProductType",
                                       "MATPRODUCT_", NULL};

typedef struct {
  Mat factor[3];
  MatProductType type;
} Recipe;

static const char RECIPE_KEY[] = "factors of a product";

static PetscErrorCode recipe_destroy(void *data) {
  Recipe *recipe = data;
  PetscCall(DESTROY_ALL(&recipe->factor[0], &recipe->factor[1], &recipe->factor[2]));
  return PetscFree(data);
}

static PetscErrorCode get_recipe(Mat D, Recipe **recipe) {
  CHECK_ANY_MAT(D);
  *recipe = object_attached(D, RECIPE_KEY);
  PetscCheck(*recipe, D->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix does not know its factors: make it with MatProductCreate, or call "
             "MatProductCreateWithMat");
  return PETSC_SUCCESS;
}

static PetscErrorCode get_complete_recipe(Mat D, Recipe **recipe) {
  PetscCall(get_recipe(D, recipe));
  PetscCheck((*recipe)->type != MATPRODUCT_UNSPECIFIED, D->object.comm, PETSC_ERR_ARG_WRONGSTATE,
             "The product has no type: call MatProductSetType");
  PetscCheck((*recipe)->type != MATPRODUCT_ABC || (*recipe)->factor[2], D->object.comm,
             PETSC_ERR_ARG_WRONGSTATE, "MATPRODUCT_ABC needs a third factor, but C is NULL");
  return PETSC_SUCCESS;
}

PetscErrorCode MatProductReplaceMats(Mat A, Mat B, Mat C, Mat D) {
  Recipe *recipe;
  PetscCall(get_recipe(D, &recipe));
  const Mat given[] = {A, B, C};
  for (int k = 0; k < 3; k++) {
    Mat factor = given[k];
    if (!factor)
      continue;
    CHECK_ANY_MAT(factor);
    CHECK_SAME_COMM(factor, D);
    PetscCheck(factor != D, D->object.comm, PETSC_ERR_ARG_IDN,
               "The result of a product must be a different matrix from its factors");
    PetscCall(object_assign(&recipe->factor[k], factor));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode MatProductCreateWithMat(Mat A, Mat B, Mat C, Mat D) {
  CHECK_ANY_MAT(A);
  CHECK_ANY_MAT(B);
  CHECK_ANY_MAT(D);
  Recipe *recipe;
  PetscCall(PetscNew(&recipe));
  PetscCall(object_attach(D, RECIPE_KEY, recipe, recipe_destroy));
  const PetscErrorCode failure = MatProductReplaceMats(A, B, C, D);
  if (failure)
    PetscCall(MatProductClear(D));
  return failure;
}

PetscErrorCode MatProductCreate(Mat A, Mat B, Mat C, Mat *D) {
  CHECK_ANY_MAT(A);
  CHECK_POINTER(D);
  TEMPORARY(Mat, made);
  PetscCall(MatCreate(A->object.comm, &made));
  PetscCall(MatProductCreateWithMat(A, B, C, made));
  *D = NULL;
  return object_assign(D, made);
}

PetscErrorCode MatProductClear(Mat D) {
  CHECK_ANY_MAT(D);
  return object_attach(D, RECIPE_KEY, NULL, NULL);
}

PetscErrorCode MatProductSetType(Mat D, MatProductType type) {
  Recipe *recipe;
  PetscCall(get_recipe(D, &recipe));
  CHECK_ENUM(type, MATPRODUCT_UNSPECIFIED, MATPRODUCT_ABC);
  recipe->type = type;
  return PETSC_SUCCESS;
}

PetscErrorCode MatProductGetType(Mat D, MatProductType *type) {
  CHECK_ANY_MAT(D);
  CHECK_POINTER(type);
  const Recipe *recipe = object_attached(D, RECIPE_KEY);
  *type = recipe ? recipe->type : MATPRODUCT_UNSPECIFIED;
  return PETSC_SUCCESS;
}

PetscErrorCode MatProductGetMats(Mat D, Mat *A, Mat *B, Mat *C) {
  CHECK_ANY_MAT(D);
  const Recipe *recipe = object_attached(D, RECIPE_KEY);
  GIVE(A, recipe ? recipe->factor[0] : NULL);
  GIVE(B, recipe ? recipe->factor[1] : NULL);
  GIVE(C, recipe ? recipe->factor[2] : NULL);
  return PETSC_SUCCESS;
}

PetscErrorCode MatProductSetFill(Mat D, UNUSED PetscReal fill) {
  return get_recipe(D, &(Recipe *){NULL});
}

PetscErrorCode MatProductSetAlgorithm(Mat D, UNUSED MatProductAlgorithm algorithm) {
  return get_recipe(D, &(Recipe *){NULL});
}

PetscErrorCode MatProductSetFromOptions(Mat D) {
  return get_complete_recipe(D, &(Recipe *){NULL});
}

/* Gives D the sizes and the type that MAT_INITIAL_MATRIX would, as far as it has none. */
static PetscErrorCode shape_result(const Recipe *recipe, Mat D) {
  /* For the result's rows and its columns: which factor has them, and on which side. */
  static const struct {
    int factor;
    int side;
  } origin[][2] = {
      [MATPRODUCT_AB] = {{0, ROWS}, {1, COLUMNS}}, [MATPRODUCT_AtB] = {{0, COLUMNS}, {1, COLUMNS}},
      [MATPRODUCT_ABt] = {{0, ROWS}, {1, ROWS}},   [MATPRODUCT_PtAP] = {{1, COLUMNS}, {1, COLUMNS}},
      [MATPRODUCT_RARt] = {{1, ROWS}, {1, ROWS}},  [MATPRODUCT_ABC] = {{0, ROWS}, {2, COLUMNS}}};
  const MatProductType type = recipe->type;
  Mat like = recipe->factor[0];
  for (int k = 1; k < (type == MATPRODUCT_ABC ? 3 : 2); k++) {
    Mat factor = recipe->factor[k];
    PetscCall(
        product_check_fit(recipe->factor[k - 1], type == MATPRODUCT_AtB ? ROWS : COLUMNS, factor,
                          type == MATPRODUCT_ABt || type == MATPRODUCT_RARt ? COLUMNS : ROWS));
    if (factor->family == MAT_DENSE || (like->family != MAT_DENSE && factor->place == ON_DEVICE))
      like = factor;
  }
  for (int side = 0; side < 2; side++) {
    Mat factor = recipe->factor[origin[type][side].factor];
    if (!mat_layout(D, side)->range)
      layout_copy(mat_layout(factor, origin[type][side].side), mat_layout(D, side));
  }
  if (!D->object.type) {
    const MatType dense = like->place == ON_DEVICE ? MATDENSECUDA : MATDENSE;
    PetscCall(MatSetType(D, like->family == MAT_DENSE ? dense : mat_type_for(like->place)));
    D->vec_place = like->vec_place;
  }
  PetscCall(MatSetUp(D));
  return D->assembled ? PETSC_SUCCESS : mat_finish(D, false);
}

PetscErrorCode MatProductNumeric(Mat D) {
  Recipe *recipe;
  PetscCall(get_complete_recipe(D, &recipe));
  PetscCall(shape_result(recipe, D));
  const Mat *factor = recipe->factor;
  if (recipe->type == MATPRODUCT_ABC)
    return MatMatMatMult(factor[0], factor[1], factor[2], MAT_REUSE_MATRIX, PETSC_DETERMINE, &D);
  static typeof(MatMatMult) *const product[] = {[MATPRODUCT_AB] = MatMatMult,
                                                [MATPRODUCT_AtB] = MatTransposeMatMult,
                                                [MATPRODUCT_ABt] = MatMatTransposeMult,
                                                [MATPRODUCT_PtAP] = MatPtAP,
                                                [MATPRODUCT_RARt] = MatRARt};
  return product[recipe->type](factor[0], factor[1], MAT_REUSE_MATRIX, PETSC_DETERMINE, &D);
}

/* A sparse product finds its pattern and its values in one pass. A dense one has no pattern. */
PetscErrorCode MatProductSymbolic(Mat D) {
  Recipe *recipe;
  PetscCall(get_complete_recipe(D, &recipe));
  PetscCall(shape_result(recipe, D));
  return D->family == MAT_DENSE ? PETSC_SUCCESS : MatProductNumeric(D);
}
