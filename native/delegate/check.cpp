// nnship-delegate-check BACKENDS NUMBER...: prints each number's tanh, as the delegate computes it.
// It plays TF Lite's part for a graph of one node, so the delegate can be proved on a board without TF Lite.
#include <tensorflow/lite/builtin_ops.h>
#include <tensorflow/lite/core/c/common.h>

#include <array>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

extern "C" TfLiteDelegate* tflite_plugin_create_delegate(const char** keys, const char** values, size_t count,
                                                         void (*report)(const char*));
extern "C" void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate);

namespace {

// A TfLiteIntArray of one value.
class OneInt {
public:
    explicit OneInt(int value) : m_Words{1, value} {}
    TfLiteIntArray* Get() { return reinterpret_cast<TfLiteIntArray*>(m_Words.data()); }

private:
    std::array<int, 2> m_Words;
};

class Host {
public:
    explicit Host(std::vector<float> numbers)
        : m_Values{numbers, std::vector<float>(numbers.size())}, m_Shape(static_cast<int>(numbers.size())) {
        for (size_t index = 0; index < m_Tensors.size(); ++index) {
            m_Tensors[index].type = kTfLiteFloat32;
            m_Tensors[index].allocation_type = kTfLiteArenaRw;
            m_Tensors[index].dims = m_Shape.Get();
            m_Tensors[index].data.f = m_Values[index].data();
        }
        m_Node.inputs = m_First.Get();
        m_Node.outputs = m_Second.Get();
        m_Tanh.builtin_code = kTfLiteBuiltinTanh;
        m_Context.impl_ = this;
        m_Context.tensors = m_Tensors.data();
        m_Context.tensors_size = m_Tensors.size();
        m_Context.ReportError = Ignore;
        m_Context.GetExecutionPlan = [](TfLiteContext* context, TfLiteIntArray** plan) {
            *plan = Of(context).m_First.Get();
            return kTfLiteOk;
        };
        m_Context.GetNodeAndRegistration = [](TfLiteContext* context, int, TfLiteNode** node,
                                              TfLiteRegistration** registration) {
            *node = &Of(context).m_Node;
            *registration = &Of(context).m_Tanh;
            return kTfLiteOk;
        };
        m_Context.ReplaceNodeSubsetsWithDelegateKernels = RunKernel;
    }

    const std::vector<float>& RunWith(TfLiteDelegate* delegate) {
        if (delegate->Prepare(&m_Context, delegate) != kTfLiteOk) {
            throw std::runtime_error("the delegate did not take the node, or could not run it");
        }
        return m_Values[1];
    }

private:
    static Host& Of(TfLiteContext* context) { return *static_cast<Host*>(context->impl_); }
    static void Ignore(TfLiteContext*, const char*, ...) {}

    static TfLiteStatus RunKernel(TfLiteContext* context, TfLiteRegistration kernel,
                                  const TfLiteIntArray* taken, TfLiteDelegate* delegate) {
        if (taken->size != 1) {
            return kTfLiteError;
        }
        Host& host = Of(context);
        TfLiteNode& node = host.m_Node;
        const TfLiteDelegateParams parameters{delegate, host.m_First.Get(), node.inputs, node.outputs};
        node.user_data = kernel.init(context, reinterpret_cast<const char*>(&parameters), 0);
        const bool ran =
            kernel.prepare(context, &node) == kTfLiteOk && kernel.invoke(context, &node) == kTfLiteOk;
        kernel.free(context, node.user_data);
        return ran ? kTfLiteOk : kTfLiteError;
    }

    std::array<std::vector<float>, 2> m_Values;
    OneInt m_Shape;
    OneInt m_First{0};
    OneInt m_Second{1};
    std::array<TfLiteTensor, 2> m_Tensors{};
    TfLiteNode m_Node{};
    TfLiteRegistration m_Tanh{};
    TfLiteContext m_Context{};
};

void Check(const char* backends, const std::vector<float>& numbers) {
    const char* key = "backends";
    const auto report = [](const char* text) { std::cerr << text << '\n'; };
    const std::unique_ptr<TfLiteDelegate, void (*)(TfLiteDelegate*)> delegate(
        tflite_plugin_create_delegate(&key, &backends, 1, report), tflite_plugin_destroy_delegate);
    if (!delegate) {
        throw std::runtime_error(std::string("the delegate does not start with ") + backends);
    }
    Host host(numbers);
    for (const float value : host.RunWith(delegate.get())) {
        std::cout << "tanh " << value << '\n';
    }
}

} // namespace

int main(int count, char** values) {
    try {
        if (count < 3) {
            throw std::invalid_argument("usage: nnship-delegate-check BACKENDS NUMBER...");
        }
        std::vector<float> numbers;
        for (int index = 2; index < count; ++index) {
            numbers.push_back(std::stof(values[index]));
        }
        Check(values[1], numbers);
    } catch (const std::exception& error) {
        std::cerr << "nnship-delegate-check: " << error.what() << '\n';
        return 2;
    }
    return 0;
}
