// Included before each of PyArmNN's wrappers, so that one build loads in every CPython from 3.6 on.
// It gives what PyArmNN uses beyond Python's limited API, by means that all of those versions export.
#pragma once

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x03060000
#include <Python.h>

#include <cstdlib>
#include <string>

// The buffer protocol joined the limited API in 3.11, with the layout that it has had since 3.3.
#pragma push_macro("Py_LIMITED_API")
#undef Py_LIMITED_API
#define Py_LIMITED_API 0x030b0000
#undef Py_BUFFER_H
#define PyObject_CheckBuffer PyObject_CheckBufferFrom39
#include <pybuffer.h>
#undef PyObject_CheckBuffer
#pragma pop_macro("Py_LIMITED_API")

// Before 3.9 this was a macro, so there is no symbol to call.
inline bool PyObject_CheckBuffer(PyObject* object) {
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_FULL_RO) < 0) {
        PyErr_Clear();
        return false;
    }
    PyBuffer_Release(&view);
    return true;
}

// Valid until the next call.
inline const char* NameOfType(PyObject* object) {
    static std::string text;
    PyObject* name = PyObject_GetAttrString(reinterpret_cast<PyObject*>(Py_TYPE(object)), "__name__");
    PyObject* bytes = name ? PyUnicode_AsUTF8String(name) : nullptr;
    text = bytes ? PyBytes_AsString(bytes) : "object";
    Py_XDECREF(bytes);
    Py_XDECREF(name);
    return text.c_str();
}

#define PyBytes_AS_STRING PyBytes_AsString
#define PyList_SET_ITEM PyList_SetItem
#define PyMem_RawMalloc std::malloc
#define PyMem_RawFree std::free
#undef PySequence_Fast_GET_SIZE
#undef PySequence_Fast_GET_ITEM
#define PySequence_Fast_GET_SIZE(items) (PyList_Check(items) ? PyList_Size(items) : PyTuple_Size(items))
#define PySequence_Fast_GET_ITEM(items, at)                                                                  \
    (PyList_Check(items) ? PyList_GetItem(items, at) : PyTuple_GetItem(items, at))
