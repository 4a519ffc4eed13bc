PROGRAM_spu   := worker
LIBRARY_embed := lib_worker.a
INCLUDE       := -I..
CC_OPT_LEVEL  := -O3

include $(CELL_TOP)/buildutils/make.footer
