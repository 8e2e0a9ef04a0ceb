#include "app/command.h"

int main(int argc, char** argv) { return jitscope::runCommandLine(argc, argv); }
