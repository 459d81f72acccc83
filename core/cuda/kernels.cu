#include <cuda_fp16.h>

#include <algorithm>
#include <stdexcept>

#include "core/model/fused/kernels.h"

namespace flowcurve {
namespace {

constexpr int kMaxThreads = 512;
constexpr int kWarp = 32;

/// Neighbouring channels, moved as one word.
template <class T, int V>
struct alignas(sizeof(T) * V) Pack {
  T at[V];
};

/// One block takes one group of one sample. A thread keeps to V channels, and walks down the pixels.
template <class T, int V>
struct Place {
  int sample, width, lanes, rows, row, channel;
  std::int64_t first, step, end;

  __device__ explicit Place(const NormProblem& p)
      : sample(blockIdx.x / p.groups),
        width(p.channels / p.groups),
        lanes(width / V),
        rows(blockDim.x / lanes),
        row(threadIdx.x / lanes),
        channel(blockIdx.x % p.groups * width + threadIdx.x % lanes * V) {
    const std::int64_t base = std::int64_t{sample} * p.pixels * p.channels + channel;
    end = (base + std::int64_t{p.pixels} * p.channels) / V;
    first = row < rows ? (base + std::int64_t{row} * p.channels) / V : end;
    step = std::int64_t{rows} * p.channels / V;
  }

  /// z = normalised · gain + offset.
  __device__ void affine(const NormProblem& p, float (&gain)[V], float (&offset)[V]) const {
    for (int v = 0; v < V; ++v) {
      const int c = channel + v;
      const float scale = p.scale ? 1 + float(static_cast<const T*>(p.scale)[sample * p.scale_stride + c]) : 1;
      const float shift = p.shift ? float(static_cast<const T*>(p.shift)[sample * p.shift_stride + c]) : 0;
      gain[v] = p.gain[c] * scale;
      offset[v] = p.bias[c] * scale + shift;
    }
  }
};

__device__ float2 warp_sum(float2 value) {
  for (int apart = kWarp / 2; apart > 0; apart /= 2) {
    value.x += __shfl_xor_sync(~0U, value.x, apart);
    value.y += __shfl_xor_sync(~0U, value.y, apart);
  }
  return value;
}

/// Once a kernel.
__device__ float2 block_sum(float2 value) {
  __shared__ float2 warps[kMaxThreads / kWarp];
  value = warp_sum(value);
  const int lane = threadIdx.x % kWarp;
  if (lane == 0) warps[threadIdx.x / kWarp] = value;
  __syncthreads();
  return warp_sum(lane < blockDim.x / kWarp ? warps[lane] : float2{0, 0});
}

__device__ float sigmoid(float z) { return __fdividef(1, 1 + __expf(fminf(-z, 80))); }

template <class T, int V>
__global__ void __launch_bounds__(kMaxThreads) norm_forward(NormProblem p, Pack<T, V>* __restrict__ output) {
  const Place<T, V> place(p);
  const auto* __restrict__ x = static_cast<const Pack<T, V>*>(p.x);
  // Sums are taken about the group's first value, so that a large mean does not swamp the variance.
  const int leader = blockIdx.x % p.groups * place.width;
  const float origin = float(static_cast<const T*>(p.x)[std::int64_t{place.sample} * p.pixels * p.channels + leader]) +
                       p.input_bias[leader];
  float bias[V], gain[V], offset[V];
  for (int v = 0; v < V; ++v) bias[v] = p.input_bias[place.channel + v] - origin;
  place.affine(p, gain, offset);

  float2 sums{0, 0};
#pragma unroll 4
  for (std::int64_t i = place.first; i < place.end; i += place.step) {
    const Pack<T, V> pack = x[i];
    for (int v = 0; v < V; ++v) {
      const float value = float(pack.at[v]) + bias[v];
      sums.x += value;
      sums.y += value * value;
    }
  }
  sums = block_sum(sums);
  const float count = float(p.pixels) * place.width;
  const float mean = sums.x / count;
  const float inverse = rsqrtf(fmaxf(sums.y / count - mean * mean, 0) + p.epsilon);
  if (threadIdx.x == 0) reinterpret_cast<float2*>(p.moments)[blockIdx.x] = {mean + origin, inverse};

#pragma unroll 4
  for (std::int64_t i = place.first; i < place.end; i += place.step) {
    Pack<T, V> pack = x[i];
    for (int v = 0; v < V; ++v) {
      const float z = (float(pack.at[v]) + bias[v] - mean) * inverse * gain[v] + offset[v];
      pack.at[v] = T(p.silu ? z * sigmoid(z) : z);
    }
    output[i] = pack;
  }
}

template <class T, int V>
__global__ void __launch_bounds__(kMaxThreads) norm_backward(NormProblem p, NormGradients gradients) {
  const Place<T, V> place(p);
  const auto* __restrict__ x = static_cast<const Pack<T, V>*>(p.x);
  const auto* __restrict__ dy = static_cast<const Pack<T, V>*>(gradients.output);
  auto* __restrict__ dx = static_cast<Pack<T, V>*>(gradients.x);
  const float2 moments = reinterpret_cast<const float2*>(p.moments)[blockIdx.x];
  float centre[V], gain[V], offset[V];
  for (int v = 0; v < V; ++v) centre[v] = (p.input_bias[place.channel + v] - moments.x) * moments.y;
  place.affine(p, gain, offset);
  // Returns the gradient in z, and the normalised value.
  const auto at = [&](const Pack<T, V>& value, const Pack<T, V>& given, int v) {
    const float normalised = float(value.at[v]) * moments.y + centre[v];
    const float z = normalised * gain[v] + offset[v];
    const float s = sigmoid(z);
    return float2{float(given.at[v]) * (p.silu ? s * (1 + z * (1 - s)) : 1), normalised};
  };

  float2 sums[V] = {};
#pragma unroll 2
  for (std::int64_t i = place.first; i < place.end; i += place.step) {
    const Pack<T, V> value = x[i], given = dy[i];
    for (int v = 0; v < V; ++v) {
      const float2 here = at(value, given, v);
      sums[v].x += here.x;
      sums[v].y += here.x * here.y;
    }
  }
  __shared__ float2 by_channel[kMaxThreads * V];
  float2 total{0, 0};
  for (int v = 0; v < V; ++v) {
    by_channel[threadIdx.x * V + v] = sums[v];
    total.x += gain[v] * sums[v].x;
    total.y += gain[v] * sums[v].y;
  }
  total = block_sum(total);
  for (int c = threadIdx.x / kWarp; c < place.width && gradients.scale; c += blockDim.x / kWarp) {
    float2 sum{0, 0};
    for (int row = threadIdx.x % kWarp; row < place.rows; row += kWarp) {
      sum.x += by_channel[row * place.width + c].x;
      sum.y += by_channel[row * place.width + c].y;
    }
    sum = warp_sum(sum);
    if (threadIdx.x % kWarp != 0) continue;
    const int channel = blockIdx.x % p.groups * place.width + c;
    const std::int64_t entry = std::int64_t{place.sample} * p.channels + channel;
    static_cast<T*>(gradients.scale)[entry] = T(p.gain[channel] * sum.y + p.bias[channel] * sum.x);
    static_cast<T*>(gradients.shift)[entry] = T(sum.x);
  }

  const float share = 1 / (float(p.pixels) * place.width);
#pragma unroll 2
  for (std::int64_t i = place.first; i < place.end; i += place.step) {
    const Pack<T, V> value = x[i], given = dy[i];
    Pack<T, V> result;
    for (int v = 0; v < V; ++v) {
      const float2 here = at(value, given, v);
      result.at[v] = T(moments.y * (gain[v] * here.x - share * (total.x + here.y * total.y)));
    }
    dx[i] = result;
  }
}

template <class T, int V>
__global__ void add_bias(Pack<T, V>* values, const Pack<T, V>* bias, const Pack<T, V>* residual, std::int64_t packs,
                         int lanes) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= packs) return;
  Pack<T, V> pack = values[i];
  const Pack<T, V> own = bias[i % lanes];
  const Pack<T, V> more = residual ? residual[i] : Pack<T, V>{};
  for (int v = 0; v < V; ++v) pack.at[v] = T(float(pack.at[v]) + float(own.at[v]) + float(more.at[v]));
  values[i] = pack;
}

/// Calls `launch` with a null pointer to the widest pack that divides `width`.
template <class Launch>
void with_pack(bool half, int width, const Launch& launch) {
  const auto with_type = [&](auto zero) {
    using T = decltype(zero);
    if (width % 4 == 0) return launch(static_cast<Pack<T, 4>*>(nullptr));
    if (width % 2 == 0) return launch(static_cast<Pack<T, 2>*>(nullptr));
    launch(static_cast<Pack<T, 1>*>(nullptr));
  };
  half ? with_type(__half{}) : with_type(float{});
  if (const cudaError_t error = cudaGetLastError()) throw std::runtime_error(cudaGetErrorString(error));
}

int norm_threads(const NormProblem& p, int pack) {
  // A few packs a thread hide the latency of memory without leaving a small batch short of threads.
  const std::int64_t lanes = p.channels / p.groups / pack;
  const std::int64_t wanted = std::clamp<std::int64_t>(lanes * p.pixels / (p.samples > 32 ? 8 : 2), lanes, kMaxThreads);
  return int((wanted + kWarp - 1) / kWarp * kWarp);
}

template <class T, int V>
void launch_forward(Pack<T, V>* /*kind*/, const NormProblem& p, void* output, cudaStream_t stream) {
  norm_forward<<<p.samples * p.groups, norm_threads(p, V), 0, stream>>>(p, static_cast<Pack<T, V>*>(output));
}

template <class T, int V>
void launch_backward(Pack<T, V>* /*kind*/, const NormProblem& p, const NormGradients& gradients, cudaStream_t stream) {
  norm_backward<T, V><<<p.samples * p.groups, norm_threads(p, V), 0, stream>>>(p, gradients);
}

template <class T, int V>
void launch_add(Pack<T, V>* /*kind*/, void* values, const void* bias, const void* residual, std::int64_t size,
                int channels, cudaStream_t stream) {
  using P = Pack<T, V>;
  add_bias<<<(size / V + 255) / 256, 256, 0, stream>>>(static_cast<P*>(values), static_cast<const P*>(bias),
                                                       static_cast<const P*>(residual), size / V, channels / V);
}

}  // namespace

void norm_forward_cuda(const NormProblem& p, void* output, void* stream) {
  with_pack(p.half, p.channels / p.groups, [&](auto* kind) { launch_forward(kind, p, output, cudaStream_t(stream)); });
}

void norm_backward_cuda(const NormProblem& p, const NormGradients& gradients, void* stream) {
  with_pack(p.half, p.channels / p.groups,
            [&](auto* kind) { launch_backward(kind, p, gradients, cudaStream_t(stream)); });
}

void add_bias_cuda(void* values, const void* bias, const void* residual, std::int64_t size, int channels, bool half,
                   void* stream) {
  with_pack(half, channels,
            [&](auto* kind) { launch_add(kind, values, bias, residual, size, channels, cudaStream_t(stream)); });
}

}  // namespace flowcurve
