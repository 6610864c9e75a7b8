LIBDIR = $(DESTDIR)$(PREFIX)/lib

.PHONY: install
install: library $(BUILD)/lib/libkrill.a $(TOOLS)
	install -d $(DESTDIR)$(PREFIX)/include/krill $(DESTDIR)$(PREFIX)/bin $(LIBDIR)/pkgconfig
	install -m 644 include/krill/*.h $(CONFIG) $(DESTDIR)$(PREFIX)/include/krill
	cp -P --remove-destination $(BUILD)/lib/libkrill* $(LIBDIR)
	$(if $(TOOLS),install $(TOOLS) $(DESTDIR)$(PREFIX)/bin)
	printf '%s\n' 'prefix=$(PREFIX)' 'libdir=$${prefix}/lib' '' 'Name: Krill' \
	  'Description: Distributed sparse solvers with the API of PETSc' 'Version: $(VERSION)' \
	  'Cflags: -I$${prefix}/include/krill $(MPI_CFLAGS)' \
	  'Libs: -L$${libdir} -Wl,-rpath,$${libdir} -lkrill $(MPI_LIBS) -lm' \
	  'Libs.private: $(DEPENDENCY_LIBS)' >$(LIBDIR)/pkgconfig/krill.pc
