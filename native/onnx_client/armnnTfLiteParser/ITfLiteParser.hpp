// Puts the ONNX parser where the runner expects the TF Lite one, so that both share all of the runner.
#pragma once

#include <armnnOnnxParser/IOnnxParser.hpp>

namespace armnnTfLiteParser {

using ITfLiteParser = armnnOnnxParser::IOnnxParser;
using ITfLiteParserPtr = armnnOnnxParser::IOnnxParserPtr;

} // namespace armnnTfLiteParser
