# The profile of kernels, under launch and under exec for a GPU.
. "$(dirname "$0")/../launch/lib.sh"

# 64 x 64 x 64 in 32 work-groups, each with 4 DPAS of 16 cycles.
gemm() {
  head -c 8192 /dev/zero >zeros.raw
  expect 0 tileemu launch "$KERNELS/gemm.cl" --kernel gemm_bf16 --global 64,8 --arg in:zeros.raw:bf16 \
    --arg in:zeros.raw:bf16 --arg out:c.raw:f32:4096 --arg i32:64 --arg i32:64 --arg i32:64 "$@"
}

same_profiles() { diff <(jq .profile "$1") <(jq .profile "$2"); }

test_the_profile_is_the_same_on_any_threads_and_in_a_recording() {
  gemm --threads 1 --profile --json one.json --record trace.bin
  has out 'not validated'
  json one.json ".profile.lines[] | select(.line == $(line_of gemm.cl mad_k16)) |
    .function == \"gemm_bf16\" and .multiplies == 128 and .cycles == 128 * 16"
  gemm --threads 5 --profile-out - --json five.json
  [ "$(head -n 1 out)" = '# callgrind format' ]
  same_profiles one.json five.json
  expect 0 tileemu run --profile --json replay.json trace.bin
  same_profiles one.json replay.json
}

# Rows of 16 dwords put a column in one bank, which costs 15 more turns.
test_a_work_items_own_accesses_have_their_bytes_and_conflicts() {
  cat >k.cl <<'END'
kernel void columns(global int *c) {
  local int tile[16][ROW];
  tile[get_local_id(0)][0] = c[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  c[get_global_id(0)] = tile[0][0];
}
END
  local launch=(tileemu launch k.cl --profile --json report.json --global 32 --local 16 --arg out:c.raw:i32:32)
  expect 0 "${launch[@]}" -DROW=16
  json report.json '.profile.lines | sort_by(.line) | map([.line, .bytes, .local_bytes, .bank_conflicts]) == [[3, 128, 128, 30], [5, 128, 128, 0]]'
  json report.json '.profile.advice | map([.code, .line]) == [["bank-conflict", 3]]'
  has out 'up to 15 extra turns'
  expect 0 "${launch[@]}" -DROW=17
  json report.json '.profile.advice == []'
}

# Each of 6,400 work-items moves 16 + 32 + 12 global bytes. A column of float4 in rows of 16 dwords takes 16 turns
# where 4 would do. The atomic makes the threads undo their rounds.
test_vector_accesses_count_once_on_any_threads() {
  cat >k.cl <<'END'
kernel void vectors(global float4 *a, global float *out) {
  local float4 tile[64][4];
  const int id = get_global_id(0), lane = get_local_id(0);
  tile[lane][0] = a[id];
  barrier(CLK_LOCAL_MEM_FENCE);
  const float8 pair = vload8(id / 2, (global float *)a);
  vstore3(tile[63 - lane][0].xyz + pair.s012, id, out + 1);
  if (id % 3200 == 3000) atomic_inc((global int *)out);
}
END
  local launch=(tileemu launch k.cl --profile --global 6400 --local 64 --arg out:a.raw:f32:25600 --arg out:out.raw:f32:19201)
  expect 0 "${launch[@]}" --threads 1 --json one.json
  json one.json '.profile.lines | sort_by(.line) | map([.line, .bytes, .local_bytes, .bank_conflicts]) ==
    [[4, 6400 * 16, 6400 * 16, 400 * 12], [6, 6400 * 32, 0, 0], [7, 6400 * 12, 6400 * 16, 400 * 12], [8, 8, 0, 0]]'
  json one.json '.profile.lines[] | select(.line == 6) | .cycles == 6400 * 32 / 64'
  expect 0 "${launch[@]}" --threads 4 --json four.json
  same_profiles one.json four.json
}

test_a_rare_bank_conflict_gets_no_advice() {
  cat >k.cl <<'END'
kernel void rare(global float *out) {
  local float table[32];
  const int lane = get_local_id(0);
  table[2 * lane] = table[2 * lane + 1] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < 1000; i++) out[lane] += table[(i + lane) % 32];
}
END
  expect 0 tileemu launch k.cl --profile --json report.json --global 16 --arg out:out.raw:f32:16
  json report.json '.profile | .bank_conflicts == 2 and .advice == [] and .lines[0].line == 6'
}

test_an_mlir_program_has_the_amx_model() {
  need_feature MLIR
  expect 0 tileemu launch "$KERNELS/amx.mlir" --profile --json live.json --record trace.bin
  json live.json '.profile | .multiplies == 2 and .loaded_from.memory > 0'
  expect 0 tileemu run --profile --json replay.json trace.bin
  same_profiles live.json replay.json
}

# A launch has a DPAS of two cycles, and stores one register.
test_exec_adds_up_the_kernels_of_all_processes() {
  need_feature OPENCL
  . "$TOP_SRCDIR/tests/opencl/lib.sh"
  host careless
  cat >k.cl <<'END'
kernel void narrow(global int *out) {
  out[get_global_id(0)] = intel_sub_group_i8_i8_matrix_mad_k32((short)1, (int8)1, 0);
}
END
  expect 0 gpu --profile-out callgrind.out --json report.json -- sh -c "$SCRATCH/careless k.cl 16 narrow narrow && $SCRATCH/careless k.cl 16 narrow"
  json report.json '.profile.lines | map([.file, .line, .function, .multiplies, .cycles]) == [["k.cl", 2, "narrow", 3, 9]]'
  has callgrind.out 'summary: 9 3 3 '
  has err 'k.cl:2'
}

run_tests "$@"
