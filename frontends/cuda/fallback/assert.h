// For a machine that has no headers of its own. As the real one, it may be included again with another NDEBUG.
#pragma clang system_header

#undef assert
#ifdef NDEBUG
#define assert(...) (static_cast<void>(0))
#else
extern "C" [[noreturn]] void __assert_fail(const char *, const char *, unsigned, const char *) noexcept;
#define assert(...) \
    (static_cast<bool>(__VA_ARGS__) ? void(0) : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
