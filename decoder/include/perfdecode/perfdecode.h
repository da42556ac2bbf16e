/* libperfdecode: reads Linux perf.data recordings, whoever wrote them and however they ended.
 *
 *   bytes.h      views of bytes, which the others use
 *   host.h       what the caller gives: memory, input, limits
 *   reader.h     one record at a time
 *   record.h     what a record holds
 *   recording.h  what a recording says of itself: events, machine, features
 *   problem.h    what was wrong with it
 *   samples.h    one sample at a time, with its named stack
 *   job.h        whole commands: summary, repair, folded stacks and the rest
 *
 * The library makes no system call and has no mutable global, so separate readers may run on
 * separate threads. It does not confine itself: the perfdecode program runs it under seccomp, and
 * a program that takes files from strangers should do the same. */
#ifndef PERFDECODE_PERFDECODE_H
#define PERFDECODE_PERFDECODE_H

#include <perfdecode/host.h>
#include <perfdecode/job.h>
#include <perfdecode/problem.h>
#include <perfdecode/reader.h>
#include <perfdecode/record.h>
#include <perfdecode/recording.h>
#include <perfdecode/samples.h>

#endif
