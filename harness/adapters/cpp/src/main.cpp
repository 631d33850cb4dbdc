#include <pine_adapter.hpp>

int main() { return adapter::serve(); }
