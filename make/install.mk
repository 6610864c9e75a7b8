# install, uninstall, dist and deb. Templates are in make/install.
ROOT = $(DESTDIR)$(PREFIX)
# A PETSC_DIR of its own, so that a real PETSc in the same prefix is never shadowed.
PETSC_ROOT = $(ROOT)/lib/krill/petsc
PETSC_VERSION := 3.26.0
CUDA_CFLAGS := $(if $(NVCC),-I$(CUDA_DIR)/include)
CUDA_LIBS := $(if $(NVCC),$(CUDA_LINK) -lcudart -lstdc++)
FILLED := PREFIX VERSION SONAME CC MPIEXEC MPI_CFLAGS MPI_LIBS DEPENDENCY_LIBS NVCC CUDA_CFLAGS CUDA_LIBS
fill = sed $(foreach name,$(FILLED),-e 's|@$(name)@|$($(name))|g') make/install/$(1).in
DISTRIBUTED := $(wildcard .ci .clang-format .clang-tidy .gitignore *.md LICENSE configure makefile \
                 bench docs examples include make src tests tools)

.PHONY: install uninstall dist deb
install: library $(BUILD)/lib/libkrill.a $(TOOLS)
	install -d $(addprefix $(ROOT)/,bin include/krill lib/pkgconfig lib/cmake/Krill share/krill/examples \
	  share/doc/krill/docs) $(PETSC_ROOT)/lib/petsc/conf $(PETSC_ROOT)/lib/pkgconfig
	install -m 644 include/krill/*.h $(CONFIG) $(ROOT)/include/krill
	cp -P --remove-destination $(BUILD)/lib/libkrill* $(ROOT)/lib
	$(if $(TOOLS),install $(TOOLS) $(ROOT)/bin)
	$(foreach file,$(wildcard examples/*),install -m 644 $(file) $(ROOT)/share/krill/examples &&) true
	install -m 644 $(wildcard *.md) LICENSE $(ROOT)/share/doc/krill
	$(if $(wildcard docs/*),install -m 644 docs/* $(ROOT)/share/doc/krill/docs)
	$(call fill,krill.pc) >$(ROOT)/lib/pkgconfig/krill.pc
	$(call fill,KrillConfig.cmake) >$(ROOT)/lib/cmake/Krill/KrillConfig.cmake
	$(call fill,KrillConfigVersion.cmake) >$(ROOT)/lib/cmake/Krill/KrillConfigVersion.cmake
	$(call fill,variables) >$(PETSC_ROOT)/lib/petsc/conf/variables
	$(call fill,rules) >$(PETSC_ROOT)/lib/petsc/conf/rules
	$(call fill,krill.pc) | sed 's/^Version:.*/Version: $(PETSC_VERSION)/' >$(PETSC_ROOT)/lib/pkgconfig/PETSc.pc
	ln -sfn PETSc.pc $(PETSC_ROOT)/lib/pkgconfig/petsc.pc
	ln -sfn variables $(PETSC_ROOT)/lib/petsc/conf/petscvariables
	ln -sfn ../../../include/krill $(PETSC_ROOT)/include
	ln -sfn ../../../$(SONAME) $(PETSC_ROOT)/lib/libpetsc.so
	ln -sfn ../../../$(SONAME) $(PETSC_ROOT)/lib/$(SONAME)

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
