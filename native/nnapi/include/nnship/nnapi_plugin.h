/* What a plug-in implements to add operations to the NNAPI runtime. It links to nothing of ours. */
#ifndef NNSHIP_NNAPI_PLUGIN_H
#define NNSHIP_NNAPI_PLUGIN_H

#include <android/NeuralNetworksTypes.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NNSHIP_PLUGIN_ABI = 1, NNSHIP_MAX_RANK = 8 };

typedef struct NnshipOperand {
    int32_t type; /* an OperandCode, or NNSHIP_EXTENSION_TYPE(code) for one of the plug-in's own */
    uint32_t rank;
    uint32_t dimensions[NNSHIP_MAX_RANK];
    float scale;
    int32_t zeroPoint;
    void* data;    /* aligned for its type; NULL if omitted, and in `shape` unless it is a constant */
    size_t length; /* in bytes */
    const void* extensionData; /* from ANeuralNetworksModel_setOperandExtensionData */
    size_t extensionDataLength;
} NnshipOperand;

#define NNSHIP_EXTENSION_TYPE(code) (0x10000 | (code))

/* Returns NULL, or a message that stays valid until the plug-in is next called.
 * A plug-in gets one call at a time, on any thread. It must not write to its inputs. */
typedef const char* (*NnshipCallback)(const NnshipOperand* inputs, uint32_t inputCount,
                                      NnshipOperand* outputs, uint32_t outputCount);

typedef struct NnshipOperation {
    uint16_t code; /* within the extension */
    const char* name;
    NnshipCallback shape;   /* checks the operands, and sets each output's rank and dimensions */
    NnshipCallback compute; /* fills each output's data; its operands have passed `shape` */
} NnshipOperation;

typedef struct NnshipOperandType {
    uint16_t code; /* within the extension */
    bool isTensor;
    uint32_t byteSize; /* of one element */
} NnshipOperandType;

typedef struct NnshipPlugin {
    uint32_t abi;          /* NNSHIP_PLUGIN_ABI */
    const char* extension; /* such as "com.example.clamp"; also the name of its device */
    const char* version;
    int32_t deviceType; /* a DeviceTypeCode */
    const NnshipOperation* operations;
    uint32_t operationCount;
    const NnshipOperandType* operandTypes;
    uint32_t operandTypeCount;
} NnshipPlugin;

/* The one symbol that a plug-in exports. What it returns must last as long as the process. */
__attribute__((visibility("default"))) const NnshipPlugin* Nnship_getPlugin(void);

#ifdef __cplusplus
}
#endif
#endif
