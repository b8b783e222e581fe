// Ops that make a new tensor, and ops that convert one.

#include "src/program/op_row.h"

namespace xf {

std::vector<OpRow> CreateRows() {
  using enum Math;
  const std::string options = kOptions;
  const std::string like = "meta self:any";
  const std::string real =
      ", *, dtype:{float32|float64}?, layout:{strided}?, device:device?, "
      "pin_memory:{false}?";
  const std::string whole =
      ", *, dtype:{int64|int32}?, layout:{strided}?, device:device?, "
      "pin_memory:{false}?";
  const std::string floats =
      ", *, dtype:{float32|float64|float16|bfloat16}?, layout:{strided}?, "
      "device:device?, pin_memory:{false}?";
  const std::string interval = "low:{-3|0|1}, high:{2|7|100}";
  // Longer trigonometric windows hold values that no two libraries round alike.
  const std::string window = "window_length:{1|0}";
  const std::string periodic = ", periodic:flag";
  const std::string span = "start:small, end:span_end";
  const std::string triangle = "row:size, col:size, offset:offset?";
  // clang-format off
  return {
      {"zeros", "size:shape" + options, "function; star=torch.zeros({size.star}, {*})"},
      {"ones", "size:shape" + options, "function; star=torch.ones({size.star}, {*})"},
      {"full", "size:shape, fill_value:fill" + options, "function"},
      {"tensor", "data:literal, *, dtype:dtype?, device:device?", "function; as_tensor=torch.as_tensor({*})", kPythonOnly},
      {"scalar_tensor", "s:fill" + options, "function"},
      {"arange", "end:extent" + options, "function", 0, kSequence},
      {"arange.start", span + options, "function", 0, kSequence},
      {"arange.start_step", span + ", step:span_step" + options, "function", 0, kSequence},
      {"linspace", span + ", steps:{2|3|5|1|0}" + options, "function", 0, kSequence},
      {"linspace.Tensor_Tensor", "start:unit, end:unit, steps:{2|3|1}" + real, "function", 0, kSequence},
      {"linspace.Tensor_Scalar", "start:unit, end:small, steps:{2|3|1}" + real, "function", 0, kSequence},
      {"linspace.Scalar_Tensor", "start:small, end:unit, steps:{2|3|1}" + real, "function", 0, kSequence},
      {"logspace", "start:{0|1|-1}, end:{1|3|-1|0|2.0}, steps:{2|3|1|0}, base:{2.0|4.0}" + real, "function", 0, kSequence},
      {"range.step", span + ", step:span_step, *, dtype:{float32|float64}?, layout:{strided}?, device:device?, pin_memory:{false}??", "function", 0, kSequence},
      {"eye", "n:size" + options, "function"},
      {"eye.m", "n:size, m:size" + options, "function"},
      {"tril_indices", triangle + whole, "function"},
      {"triu_indices", triangle + whole, "function"},
      {"fft_fftfreq", "n:{1|2|4}, d:{1.0|0.5|0.25}?" + real, "function=torch.fft.fftfreq({*})", 0, kSequence},
      {"fft_rfftfreq", "n:{1|2|4}, d:{1.0|0.5|0.25}?" + real, "function=torch.fft.rfftfreq({*})", 0, kSequence},
      {"bartlett_window", "window_length:{0|1|2|4}" + real, "function", 0, kSequence},
      {"bartlett_window.periodic", "window_length:{0|1|2|3|4|5}" + periodic + real, "function", 0, kSequence},
      {"hann_window", window + real, "function", 0, kSequence},
      {"hann_window.periodic", window + periodic + real, "function", 0, kSequence},
      {"blackman_window", window + real, "function", 0, kSequence},
      {"blackman_window.periodic", window + periodic + real, "function", 0, kSequence},
      {"hamming_window", window + real, "function", 0, kSequence},
      {"hamming_window.periodic", window + periodic + real, "function", 0, kSequence},
      {"hamming_window.periodic_alpha", window + periodic + ", alpha:{0.5}" + real, "function", 0, kSequence},
      {"hamming_window.periodic_alpha_beta", window + periodic + ", alpha:{0.5}, beta:{0.25}" + real, "function", 0, kSequence},
      {"kaiser_window", window + real, "function", 0, kSequence},
      {"kaiser_window.periodic", window + periodic + real, "function", 0, kSequence},
      {"kaiser_window.beta", window + periodic + ", beta:{2.0}" + real, "function", 0, kSequence},
      {"empty.memory_format", "size:shape" + options + ", memory_format:{contiguous_format}?", "function", kUnfilled},
      {"empty_strided", "size:shape, stride:strides" + options, "function", kUnfilled},
      {"empty_permuted", "size:shape, physical_layout:shape_order" + options, "function", kUnfilled},
      {"zeros_like", like + options + kFormat, "function"},
      {"ones_like", like + options + kFormat, "function"},
      {"full_like", like + ", fill_value:fill" + options + kFormat, "function"},
      {"empty_like", like + options + kFormat, "function", kUnfilled},
      {"new_zeros", like + ", size:shape" + options, "method; star={self}.new_zeros({size.star}, {*})"},
      {"new_ones", like + ", size:shape" + options, "method; star={self}.new_ones({size.star}, {*})"},
      {"new_full", like + ", size:shape, fill_value:fill" + options, "method"},
      {"new_tensor", like + ", data:literal, /, *, dtype:dtype?, device:device?", "method", kPythonOnly},
      {"new_empty", like + ", size:shape" + options, "method", kUnfilled},
      {"new_empty_strided", like + ", size:shape, stride:strides" + options, "method", kUnfilled},
      {"rand", "size:shape" + floats, "function; star=torch.rand({size.star}, {*})", 0, kDraws},
      {"randn", "size:shape" + floats, "function", 0, kDraws},
      {"randint", "high:{2|7|100}, size:shape" + options, "function", 0, kDraws},
      {"randint.low", interval + ", size:shape" + options, "function", 0, kDraws},
      {"randperm", "n:size" + whole, "function", 0, kDraws},
      {"normal.float_float", "mean:{0.0|5.0}, std:{1.0|0.25|0.0}, size:shape" + std::string(kGenerator) + floats, "function", 0, kDraws},
      {"rand_like", like + floats + kFormat, "function", kFloats, kDraws},
      {"randn_like", like + floats + kFormat, "function", kFloats, kDraws},
      {"randint_like", like + ", high:{2|7|100}" + options + kFormat, "function", 0, kDraws},
      {"randint_like.low_dtype", like + ", " + interval + options + kFormat, "function", 0, kDraws},
  };
  // clang-format on
}

std::vector<OpRow> ConvertRows() {
  const std::string self = "alias self:any";
  const std::string how =
      ", non_blocking:flag?, copy:flag?, *, memory_format:format?";
  // clang-format off
  return {
      {"to.dtype", self + ", dtype:dtype" + how,
       "method; named={self}.{dtype.method}(); type={self}.type({dtype}); as_tensor=torch.as_tensor({self}, dtype={dtype})"},
      {"to.device", self + ", device:device, dtype:dtype" + how, "method"},
      {"to.other", self + ", meta other:other, /" + how, "method"},
      {"to.dtype_layout", self + ", *, dtype:dtype?, layout:{strided}??, device:device?, pin_memory:{false}??, non_blocking:flag?, copy:flag?, memory_format:format?",
       "positional={self}.to({device}); method; named={self}.{device.method}()"},
      {"type_as", self + ", meta other:other", "method"},
      {"clone", "self:any, *, memory_format:format?", kBoth},
      {"contiguous", self + ", *, memory_format:dense_format?", "method"},
      {"_to_copy", "self:any" + std::string(kOptions) + ", non_blocking:flag?" + kFormat, ""},
  };
  // clang-format on
}

}  // namespace xf
