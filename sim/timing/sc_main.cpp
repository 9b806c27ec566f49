/// The SystemC library has a `main` that refers to this. Catena never runs it, and a program may define its own.
extern "C" [[gnu::weak, gnu::visibility("default")]] int sc_main(int /*argc*/, char** /*argv*/) { return 1; }
