#pragma once

// The public interface of Jitscope's engine. Later releases only add to it, so a program that uses it keeps
// compiling, and a compiled one keeps running. It needs C++17.

#include <jitscope/analysis.h>
#include <jitscope/error.h>
#include <jitscope/graph_builder.h>
#include <jitscope/model.h>
#include <jitscope/options.h>
