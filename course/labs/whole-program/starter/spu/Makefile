PROGRAM_spu   := worker
LIBRARY_embed := lib_worker.a
INCLUDE       := -I..

include $(CELL_TOP)/buildutils/make.footer
