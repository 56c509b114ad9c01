# Needs Cyclone DDS and its IDL compiler: on Debian, cyclonedds-dev and cyclonedds-tools.
# From another folder: make -f PATH/Makefile
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
CFLAGS ?= -O2 -Wall

all: node listen

node listen: %: $(HERE)%.c $(HERE)join.h fmi.c
	$(CC) $(CFLAGS) -I. $< fmi.c -lddsc -o $@

fmi.c: $(HERE)../fmi.idl
	idlc $<
