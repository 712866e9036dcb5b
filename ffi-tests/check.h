/* What the C tests assert with. It reports on stdout, since stderr is the library's and is under test. */

#ifndef CHECK_H
#define CHECK_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
	do { \
		if (!(condition)) { \
			printf("%s:%d: %s is false (errno %d)\n", __FILE__, __LINE__, #condition, errno); \
			exit(1); \
		} \
	} while (0)

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

#endif
