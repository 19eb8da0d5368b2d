/* How much memory this machine can spare. */
#ifndef KB_PROCESS_MEMORY_H
#define KB_PROCESS_MEMORY_H

/* What Linux reports as available, or the limit of a container or Slurm job if that is less. 0 if it is unknown. */
double kb_memory_spare_bytes(void);

/* The most that the whole machine can be holding outside its processes' resident sizes. Infinite if it is unknown. */
double kb_memory_unowned_bytes(void);

/* How many processes Linux has ended for want of memory, on the whole machine. NaN if it is unknown. */
double kb_memory_kill_count(void);

#endif
