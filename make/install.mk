# install, uninstall, dist and deb. Templates are in make/install.
ROOT = $(DESTDIR)$(PREFIX)
# A PETSC_DIR of its own, so that a real PETSc in the same prefix is never shadowed.
PETSC_ROOT = $(ROOT)/lib/krill/petsc
PETSC_VERSION := 3.26.0
CUDA_CFLAGS := $(if $(NVCC),-I$(CUDA_DIR)/include)
CUDA_LIBS := $(if $(NVCC),$(CUDA_LINK) -lcudart -lstdc++)
# The MPI's compilers lie beside its launcher, and are named alike: mpiexec.mpich, mpicc.mpich.
mpi_tool = $(dir $(MPIEXEC))$(subst mpiexec,$(1),$(notdir $(MPIEXEC)))
MPICC := $(call mpi_tool,mpicc)
MPICXX := $(call mpi_tool,mpicxx)
# Makefiles link C++ objects with CLINKER and PETSC_LIB. A C program does not come to need this.
CXX_RUNTIME = $(if $(filter /%,$(shell $(CC) -print-file-name=libstdc++.so)),-lstdc++)
PETSC_HOME = $(PREFIX)/lib/krill/petsc
INDEX_BITS := $(if $(filter PETSC_USE_64BIT_INDICES,$(FEATURES)),64,32)
# Prints the macros that match a pattern, as a program sees them.
macros = $(CC) $(INCLUDES) -E -dM include/krill/petscsystypes.h -w | grep -E '^.define ($(1))' | sort
FILLED := PETSC_HOME PETSC_VERSION INDEX_BITS MPICC MPICXX PREFIX VERSION SONAME CC MPIEXEC \
          MPI_CFLAGS MPI_LIBS DEPENDENCY_LIBS NVCC CUDA_CFLAGS CUDA_LIBS CXX_RUNTIME FEATURES
fill = sed $(foreach name,$(FILLED),-e 's|@$(name)@|$($(name))|g') make/install/$(1).in
DISTRIBUTED := $(wildcard .ci .clang-format .clang-tidy .gitignore *.md LICENSE configure makefile \
                 bench docs examples include make src tests tools)

.PHONY: install uninstall dist deb
install: library $(BUILD)/lib/libkrill.a $(TOOLS)
	install -d $(addprefix $(ROOT)/,bin include/krill lib/pkgconfig lib/cmake/Krill share/krill/examples \
	  share/doc/krill/docs)
	install -m 644 include/krill/*.h $(CONFIG) $(ROOT)/include/krill
	cp -P --remove-destination $(BUILD)/lib/libkrill* $(ROOT)/lib
	$(if $(TOOLS),install $(TOOLS) $(ROOT)/bin)
	$(foreach file,$(wildcard examples/*),install -m 644 $(file) $(ROOT)/share/krill/examples &&) true
	install -m 644 $(wildcard *.md) LICENSE $(ROOT)/share/doc/krill
	$(if $(wildcard docs/*),install -m 644 docs/* $(ROOT)/share/doc/krill/docs)
	$(call fill,krill.pc) >$(ROOT)/lib/pkgconfig/krill.pc
	$(call fill,KrillConfig.cmake) >$(ROOT)/lib/cmake/Krill/KrillConfig.cmake
	$(call fill,KrillConfigVersion.cmake) >$(ROOT)/lib/cmake/Krill/KrillConfigVersion.cmake
	echo "#define KRILL_BUILT_ON_OPEN_MPI $$($(call macros,OPEN_MPI ) | wc -l)" >>$(ROOT)/include/krill/krillconf.h
	$(install_petsc_dir)

# Build systems search the text of PETSc's two headers, so these repeat what they include. A library that is
# reached through a link looks for Krill's optional libraries beside that link.
define install_petsc_dir
install -d $(addprefix $(PETSC_ROOT)/,bin lib/petsc/conf lib/petsc/bin lib/pkgconfig)
$(call macros,PETSC_VERSION_(MAJOR|MINOR|SUBMINOR|RELEASE) ) >>$(ROOT)/include/krill/petscversion.h
$(call macros,PETSC_(HAVE|USE)_) >>$(ROOT)/include/krill/petscconf.h
$(call fill,petscconfiginfo.h) >$(ROOT)/include/krill/petscconfiginfo.h
ln -sfn ../../../include/krill $(PETSC_ROOT)/include
$(foreach name,mpicc mpicxx mpiexec,$(call fill,$(name)) >$(PETSC_ROOT)/bin/$(name) &&) chmod 755 $(PETSC_ROOT)/bin/*
ln -sfn mpiexec $(PETSC_ROOT)/bin/mpirun
ln -sfn ../../../bin/mpiexec $(PETSC_ROOT)/lib/petsc/bin/petscmpiexec
$(foreach name,variables rules,$(call fill,$(name)) >$(PETSC_ROOT)/lib/petsc/conf/$(name) &&) true
ln -sfn variables $(PETSC_ROOT)/lib/petsc/conf/petscvariables
$(foreach name,petscrules rules_doc.mk rules_util.mk test,ln -sfn rules $(PETSC_ROOT)/lib/petsc/conf/$(name) &&) true
ln -sfn lib/petsc/conf/rules $(PETSC_ROOT)/makefile
$(call fill,PETSc.pc) >$(PETSC_ROOT)/lib/pkgconfig/PETSc.pc
ln -sfn PETSc.pc $(PETSC_ROOT)/lib/pkgconfig/petsc.pc
cd $(PETSC_ROOT)/lib && ln -sfn ../../../libkrill*.so.* . && ln -sfn $(SONAME) libpetsc.so
endef

uninstall:
	rm -rf $(addprefix $(ROOT)/,include/krill lib/krill lib/cmake/Krill share/krill share/doc/krill)
	rm -f $(ROOT)/lib/libkrill.* $(ROOT)/lib/libkrillcuda.* $(ROOT)/lib/libkrillhdf5.* $(ROOT)/lib/pkgconfig/krill.pc \
	  $(TOOLS:$(BUILD)/%=$(ROOT)/%)

dist:
	@mkdir -p $(BUILD)
	tar --create --gzip --file $(BUILD)/krill-$(VERSION).tar.gz --sort=name --owner=0 --group=0 \
	  --exclude=__pycache__ --transform 's|^|krill-$(VERSION)/|S' $(DISTRIBUTED)

deb: library $(BUILD)/lib/libkrill.a $(TOOLS)
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr
	install -d -m 755 $(BUILD)/deb/DEBIAN
	{ $(call fill,control); echo "Architecture: $$(dpkg --print-architecture)"; } >$(BUILD)/deb/DEBIAN/control
	echo 'activate-noawait ldconfig' >$(BUILD)/deb/DEBIAN/triggers
	dpkg-deb --root-owner-group -Zgzip --build $(BUILD)/deb $(BUILD)
