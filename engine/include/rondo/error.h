/* Status codes and error messages. The library never prints or exits. */
#ifndef RONDO_ERROR_H
#define RONDO_ERROR_H

#define RONDO_API __attribute__((visibility("default")))
#define RONDO_NODISCARD __attribute__((warn_unused_result))

typedef enum rondo_status {
    RONDO_OK = 0,
    RONDO_EINVAL,      /**< A bad option or argument. */
    RONDO_EDATA,       /**< Bad input. */
    RONDO_ENOMEM,      /**< Out of memory. */
    RONDO_EIO,         /**< The system refused to read or write. */
    RONDO_EINTERRUPTED /**< Stopped at the caller's request. */
} rondo_status;

/** Receives the cause of a failure. Every `err` parameter may be NULL. */
typedef struct rondo_error {
    char message[1024];
} rondo_error;

/** Write a printf-style message to `err`. */
RONDO_API void rondo_error_set(rondo_error *err, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/** The same, followed by ": " and the system's text for the errno value `code`. */
RONDO_API void rondo_error_set_errno(rondo_error *err, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/** Set the message and yield the status: `return rondo_fail(err, RONDO_EDATA, "...");` */
#define rondo_fail(err, status, ...) (rondo_error_set(err, __VA_ARGS__), (status))
#define rondo_fail_errno(err, code, ...) (rondo_error_set_errno(err, code, __VA_ARGS__), RONDO_EIO)

/** Return from the calling function if `call` fails. */
#define RONDO_TRY(call)                                                                            \
    do {                                                                                           \
        const rondo_status tried = (call);                                                         \
        if (tried != RONDO_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/** The library's version, such as "0.1.0". */
RONDO_API const char *rondo_version(void);

#endif
