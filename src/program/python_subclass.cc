#include "src/program/python_subclass.h"

namespace xf {

// The overrides sit on sgn() and .imag, which no other op of the table spells.
std::string_view SubclassDefinition(Flavor flavor) {
  switch (flavor) {
    case Flavor::kPassthrough:
      return R"(class Sub(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        return super().__torch_function__(func, types, args, kwargs or {})
)";
    case Flavor::kCounting:
      return R"(CALLS = [0]


class Sub(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        CALLS[0] += 1
        return super().__torch_function__(func, types, args, kwargs or {})
)";
    case Flavor::kHook:
      return R"(class Sub(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        if func is torch.Tensor.sgn:
            return args[0] + 1
        return super().__torch_function__(func, types, args, kwargs or {})
)";
    case Flavor::kMethod:
      return R"(class Sub(torch.Tensor):
    def sgn(self):
        return self + 1
)";
    case Flavor::kAttribute:
      return R"(class Sub(torch.Tensor):
    @property
    def imag(self):
        return self + 1
)";
    case Flavor::kWrapper:
      return R"(class Sub(torch.Tensor):
    def __new__(cls, inner, size=None, stride=None):
        size, stride = (inner.size(), inner.stride()) if size is None else (size, stride)
        return torch.Tensor._make_wrapper_subclass(
            cls, size, stride, inner.storage_offset(), dtype=inner.dtype, device=inner.device
        )

    def __init__(self, inner, size=None, stride=None):
        self.inner = inner

    def __repr__(self):
        return f"Sub of {self.inner}"

    def __tensor_flatten__(self):
        return ["inner"], None

    @staticmethod
    def __tensor_unflatten__(tensors, meta, size, stride):
        return Sub(tensors["inner"], size, stride)

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        tree_map_only, kwargs = torch.utils._pytree.tree_map_only, kwargs or {}
        inner_args, inner_kwargs = tree_map_only(Sub, lambda t: t.inner, (args, kwargs))
        result = func(*inner_args, **inner_kwargs)
        if any(r.alias_info for r in func._schema.returns) and not isinstance(args[0], Sub):
            return result
        result = tree_map_only(torch.Tensor, Sub, result)
        return torch.utils._python_dispatch.return_and_correct_aliasing(func, args, kwargs, result)
)";
  }
  return {};
}

}  // namespace xf
