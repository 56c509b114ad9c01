//! What each function of the C and C++ libraries can do to its caller's neighbours.
//!
//! These are lists of what is known. A symbol that is on none of them may do anything.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Effect {
    /// Nothing that another model could notice.
    None,
    /// It may create, change or remove a file.
    Files,
    /// It can tell one thread from another.
    ThreadState,
    /// It sets floating-point modes, which are swapped round each call.
    FloatModes,
    /// It changes, or keeps, state that the whole process shares.
    ProcessState,
    Unknown,
}

/// The libraries whose symbols are listed here.
pub(super) const RUNTIME_LIBRARIES: [&str; 9] = [
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libgcc_s.so.1",
    "libm.so.6",
    "libmvec.so.1",
    "libpthread.so.0",
    "librt.so.1",
    "libstdc++.so.6",
];

/// Each also stands for its `float` and `long double` forms.
const MATHEMATICS: &str = "acos acosh asin asinh atan atan2 atanh cabs cacos carg casin catan cbrt \
    ccos ccosh ceil cexp clog copysign cos cosh cpow csin csinh csqrt ctan ctanh erf erfc exp exp10 \
    exp2 expm1 fabs fdim finite floor fma fmax fmin fmod fpclassify frexp hypot ilogb isinf isnan j0 \
    j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint \
    nextafter nexttoward pow remainder remquo rint round roundeven scalbln scalbn signbit sin sincos \
    sinh sqrt tan tanh tgamma trunc y0 y1 yn";

const HARMLESS: &str = "ITM_deregisterTMCloneTable ITM_registerTMCloneTable IO_getc IO_putc \
    Jv_RegisterClasses gmon_start__ gxx_personality_v0 gcc_personality_v0 dynamic_cast \
    libc_single_threaded stack_chk_fail errno_location assert_fail abort exit Exit atexit \
    setjmp longjmp divdc3 muldc3 divti3 modti3 udivti3 umodti3 powidf2 popcountdi2 fegetround \
    aligned_alloc calloc free malloc malloc_usable_size memalign posix_memalign realloc reallocarray \
    bcmp bcopy bzero explicit_bzero memccpy memchr memcmp memcpy memmem memmove mempcpy memrchr \
    memset rawmemchr stpcpy stpncpy strcasecmp strcasestr strcat strchr strchrnul strcmp strcoll \
    strcpy strcspn strdup strerror strerror_r xpg_strerror_r strlcat strlcpy strlen strncasecmp \
    strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep strspn strstr strtok_r strxfrm \
    wcscmp wcscpy wcslen wmemchr wmemcmp wmemcpy wmemmove wmemset \
    atof atoi atol atoll strtod strtod_l strtof strtof_l strtold strtold_l strtol strtol_l strtoll \
    strtoul strtoull strtoimax strtoumax abs labs llabs div ldiv lldiv bsearch qsort qsort_r \
    ctype_b_loc ctype_tolower_loc ctype_toupper_loc isalnum isalpha iscntrl isdigit isgraph islower \
    isprint ispunct isspace isupper isxdigit tolower toupper newlocale freelocale duplocale \
    localeconv nl_langinfo regcomp regerror regexec regfree rand_r random_r srandom_r initstate_r \
    asprintf vasprintf sprintf snprintf vsprintf vsnprintf sscanf vsscanf \
    stdout stderr printf vprintf fprintf vfprintf puts fputs putc fputc putchar fwrite fflush perror \
    write clearerr fclose feof ferror fgetc fgetpos fgets fileno fread fscanf vfscanf fseek fseeko \
    fsetpos ftell ftello getc getdelim getline rewind ungetc uflow overflow \
    access stat lstat fstat xstat lxstat fxstat opendir readdir closedir readlink realpath getcwd \
    getenv secure_getenv getpagesize isatty sysconf \
    clock clock_getres clock_gettime difftime gettimeofday gmtime_r localtime_r mktime strftime time \
    clock_nanosleep nanosleep sched_yield sleep usleep \
    dl_iterate_phdr mmap munmap mremap statx writev getrandom pthread_cond_broadcast \
    pthread_cond_destroy pthread_cond_init pthread_cond_signal pthread_cond_wait \
    pthread_once pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock pthread_mutex_trylock \
    pthread_mutex_unlock pthread_mutexattr_destroy pthread_mutexattr_init pthread_mutexattr_settype";

const FILES: &str = "chmod close creat fdopen fopen fsync ftruncate lseek mkdir mkdtemp mkstemp open \
    open_2 openat pread pwrite read remove rename rmdir tmpfile truncate unlink";

const THREAD_STATE: &str = "cxa_thread_atexit cxa_thread_atexit_impl gettid pthread_equal \
    pthread_getspecific pthread_key_create pthread_key_delete pthread_self pthread_setspecific \
    tls_get_addr";

const FLOAT_MODES: &str = "fedisableexcept feenableexcept fesetround";

const PROCESS_STATE: &str = "asctime chdir clearenv ctime drand48 ecvt environ erand48 fchdir fcvt \
    feclearexcept fegetenv feholdexcept feraiseexcept fesetenv fetestexcept feupdateenv getpid gmtime \
    hcreate hdestroy hsearch initstate jrand48 lcong48 localtime lrand48 mrand48 nrand48 putenv raise \
    rand random seed48 setbuf setenv setlocale setstate setvbuf sigaction sigaddset sigemptyset \
    signal signgam sigprocmask srand srand48 srandom strtok sysv_signal tzset umask unsetenv uselocale";

/// How the names of harmless parts of the C++ library go on, after `_Z` and `N` or `NK`.
const CPP_HARMLESS: &str = "nw na dl da GV TI TS TT TV Tv Th Sa Sb Sd Si So Ss Stls Strs Stpl \
    9__gnu_cxx St3_V2 St4cerr St4clog St4cout St4endl St5ctype St5flush St6chrono St6localeC \
    St6localeD St6localeaS St6locale2id St6locale5facet St6locale7classic St7__cxx11 St7getline \
    St7nothrow St8__detail St8bad_cast St8ios_base4Init St8ios_baseC St8ios_baseD St8ios_base7failure \
    St9bad_alloc St9basic_ios St9exception St9terminate St9type_info St9use_facet St11_Hash_bytes \
    St11logic_error St11range_error St11regex_error St12domain_error St12length_error St12out_of_range \
    St12system_error St13random_device St13runtime_error St14overflow_error St15basic_streambuf \
    St15basic_stringbuf St15__exception_ptr St16invalid_argument St16__ostream_insert \
    St17current_exception St17rethrow_exception St18basic_stringstream St18uncaught_exception \
    St19basic_istringstream St19basic_ostringstream St19uncaught_exceptions St20bad_array_new_length \
    St21ios_base_library_init St21__glibcxx_assert_fail";
const CPP_FILES: &str =
    "St12__basic_file St13basic_filebuf St13basic_fstream St14basic_ifstream St14basic_ofstream";

static C_SYMBOLS: LazyLock<HashMap<&str, Effect>> = LazyLock::new(|| {
    let lists = [
        (MATHEMATICS, Effect::None),
        (HARMLESS, Effect::None),
        (FILES, Effect::Files),
        (THREAD_STATE, Effect::ThreadState),
        (FLOAT_MODES, Effect::FloatModes),
        (PROCESS_STATE, Effect::ProcessState),
    ];
    let entries = |(names, effect): (&'static str, _)| names.split(' ').map(move |n| (n, effect));
    lists.into_iter().flat_map(entries).collect()
});

pub(super) fn effect(symbol: &str) -> Effect {
    if let Some(mangled) = symbol.strip_prefix("_Z") {
        return cpp_effect(mangled);
    }
    let name = plain_name(symbol);
    let in_double = name.strip_suffix(['f', 'l']);
    match C_SYMBOLS.get(name) {
        Some(&effect) => effect,
        None if in_double.is_some_and(|name| MATHEMATICS.split(' ').any(|m| m == name)) => {
            Effect::None
        }
        // C++ exceptions, and the guards and destructors of static variables.
        None if name.starts_with("cxa_") || name.starts_with("Unwind_") => Effect::None,
        None => Effect::Unknown,
    }
}

/// The function that glibc's headers renamed: `__isoc99_sscanf` is `sscanf`, `fopen64` is `fopen`.
fn plain_name(symbol: &str) -> &str {
    let name = symbol.trim_start_matches('_');
    let prefixes = ["isoc99_", "isoc23_"];
    let name = prefixes
        .iter()
        .find_map(|p| name.strip_prefix(p))
        .unwrap_or(name);
    let suffixes = ["_chk", "_finite", "_unlocked", "_internal", "64"];
    suffixes
        .iter()
        .find_map(|s| name.strip_suffix(s))
        .unwrap_or(name)
}

fn cpp_effect(mangled: &str) -> Effect {
    let name = mangled.trim_start_matches(['N', 'K']);
    let begins = |list: &str| list.split(' ').any(|start| name.starts_with(start));
    let after_length = name
        .strip_prefix("St")
        .map(|n| n.trim_start_matches(char::is_numeric));
    let is_helper =
        after_length.is_some_and(|n| n.starts_with("__throw_") || n.starts_with("_Rb_tree"));
    match () {
        () if begins(CPP_FILES) => Effect::Files,
        () if begins(CPP_HARMLESS) || is_helper => Effect::None,
        () => Effect::Unknown,
    }
}
