# The source files and their flags, for Makefile.am and for the builds of packaging/.

# Seeded inputs must be the same bits on every machine, which rules out fused multiply-add.
own_cflags = -std=c11 -ffp-contract=off -fvisibility=hidden -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wvla

# The half that reads and checks bundles.
verifier_sources = \
	src/base/arena.c src/base/arena.h src/base/buf.c src/base/buf.h src/base/canonical.c src/base/canonical.h \
	src/base/digest.c src/base/digest.h src/base/embedded.c src/base/embedded.h src/base/error.c src/base/error.h \
	src/base/fields.c src/base/fields.h src/base/fields_write.c src/base/file.c src/base/file.h src/base/format.c \
	src/base/format.h src/base/index.h src/base/json.c src/base/json.h src/base/meter.c src/base/meter.h \
	src/base/options.c src/base/options.h src/base/output.c src/base/output.h src/base/platform.h \
	src/base/stream.c src/base/stream.h src/base/text.c src/base/text.h src/base/tree.c src/base/tree.h \
	src/archive/bag.h src/archive/bag_check.c src/archive/bag_write.c src/archive/compress.c \
	src/archive/compress.h src/archive/decompress.c src/archive/decompress.h src/archive/extract.c \
	src/archive/fileset.c src/archive/fileset.h src/archive/intake.c src/archive/key.c src/archive/key.h \
	src/archive/layout.h src/archive/manifest.c src/archive/manifest.h src/archive/members.c src/archive/members.h \
	src/archive/name.c src/archive/name.h src/archive/password.c src/archive/signature.c src/archive/signature.h \
	src/archive/tar.h src/archive/tar_read.c src/archive/tar_write.c src/archive/walk.c src/archive/walk.h \
	src/model/axes.h src/model/claim.c src/model/claim.h src/model/collection.c src/model/collection.h \
	src/model/description.c src/model/description.h src/model/device.c src/model/device.h src/model/document.c \
	src/model/document.h src/model/expression.c src/model/expression.h src/model/label.c src/model/label.h \
	src/model/lock.c src/model/lock.h src/model/paths.h src/model/pin.c src/model/pin.h src/model/plan.c \
	src/model/plan.h src/model/protocol.c src/model/protocol.h src/model/quantity.c src/model/quantity.h \
	src/model/recipe.c src/model/recipe.h src/model/record.c src/model/record.h src/model/requirements.h \
	src/model/result.c src/model/result.h src/model/runners/command.c src/model/runners/command_recipe.h \
	src/model/runners/native.c src/model/runners/native_build.c src/model/runners/native_build.h \
	src/model/runners/native_recipe.h src/model/runners/torch.c src/model/runners/torch_recipe.h \
	src/model/samples.c src/model/samples.h src/model/workload.c src/model/workload.h \
	src/stats/calibration.c src/stats/calibration.h src/stats/conditions.c src/stats/conditions.h \
	src/stats/estimate.c src/stats/estimate.h src/stats/patterns.c src/stats/patterns.h src/stats/plausible.c \
	src/stats/plausible.h src/stats/statistics.c src/stats/statistics.h src/stats/student.c src/stats/student.h \
	src/stats/verdict.c src/stats/verdict.h \
	src/spec/derive.c src/spec/derive.h src/spec/kernelbench.c src/spec/kernelbench.h src/spec/matrix.c \
	src/spec/matrix.h src/spec/preset.c src/spec/preset.h src/spec/settings.c src/spec/settings.h src/spec/spec.c \
	src/spec/spec.h \
	src/proof/clones.h src/proof/link.c src/proof/link.h src/proof/listing.c src/proof/listing.h \
	src/proof/object.c src/proof/object.h src/proof/pointer.c src/proof/pointer.h src/proof/proof.c \
	src/proof/proof.h \
	src/compare/cautions.c src/compare/cautions.h src/compare/code.c src/compare/code.h \
	src/compare/comparability.c src/compare/comparability.h src/compare/compare.c src/compare/compare.h \
	src/compare/differences.c src/compare/differences.h src/compare/lock.c src/compare/lock.h \
	src/compare/machine.c src/compare/machine.h src/compare/peaks.c src/compare/peaks.h \
	src/endorse/signers.c src/endorse/signers.h src/endorse/ssh_key.c src/endorse/ssh_key.h \
	src/endorse/ssh_signature.c src/endorse/ssh_signature.h src/endorse/timestamp.c src/endorse/timestamp.h \
	src/endorse/wire.c src/endorse/wire.h \
	src/verify/agreement.c src/verify/agreement.h src/verify/attestation.c src/verify/attestation.h \
	src/verify/bag_checks.c src/verify/bundle.c src/verify/bundle.h src/verify/changes.c src/verify/checklist.c \
	src/verify/checklist.h src/verify/checks.h src/verify/claim.c src/verify/claim.h src/verify/claim_resolve.c \
	src/verify/claim_words.c src/verify/collection_checks.c src/verify/contents.c src/verify/contents.h \
	src/verify/counterpart.c src/verify/derived.c src/verify/derived.h src/verify/endorsements.c \
	src/verify/figures.c src/verify/figures.h src/verify/find.c src/verify/find.h src/verify/identity.c \
	src/verify/identity.h src/verify/manifests.c src/verify/manifests.h src/verify/origin.c src/verify/origin.h \
	src/verify/readme.c src/verify/readme.h src/verify/run_checks.c src/verify/store.c src/verify/store.h \
	src/verify/table.c src/verify/table.h src/verify/unpack.c src/verify/verify.c src/verify/verify.h \
	src/publish/appendix.c src/publish/catalog.c src/publish/catalog.h src/publish/cite.c src/publish/cite.h \
	src/publish/deposit.c src/publish/escape.c src/publish/escape.h src/publish/export.c src/publish/export.h \
	src/publish/facts.c src/publish/facts.h src/publish/histogram.c src/publish/histogram.h src/publish/latex.c \
	src/publish/latex.h src/publish/overview.c src/publish/overview.h src/publish/page.c src/publish/page.h \
	src/publish/page_charts.c src/publish/page_claims.c src/publish/page_hardware.c src/publish/page_plots.c \
	src/publish/page_runs.c src/publish/page_sources.c src/publish/plots.c src/publish/plots.h src/publish/rank.c \
	src/publish/rank.h src/publish/reruns.c src/publish/reruns.h src/publish/scale.c src/publish/scale.h \
	src/publish/summary.c

# The half that makes them.
maker_sources = \
	src/checkout/capture.c src/checkout/capture.h src/checkout/collector.c src/checkout/collector.h \
	src/checkout/commit.c src/checkout/commit.h src/checkout/lfs.c src/checkout/lfs.h src/checkout/pattern.c \
	src/checkout/pattern.h src/checkout/reference.c src/checkout/repository.c src/checkout/repository.h \
	src/checkout/worktree.c src/checkout/worktree.h \
	src/pack/attest.c src/pack/attest.h src/pack/collect.c src/pack/collection.c src/pack/collection.h \
	src/pack/pack.c src/pack/payload.c src/pack/payload.h src/pack/store.c src/pack/store.h \
	src/formats/cases.c src/formats/cases.h src/formats/check_lines.c src/formats/check_lines.h \
	src/formats/closest.c src/formats/closest.h src/formats/csv.c src/formats/csv.h src/formats/dialect.c \
	src/formats/dialect.h src/formats/figure.c src/formats/figure.h src/formats/gbench.c src/formats/json.c \
	src/formats/json.h src/formats/lines.c src/formats/nvbench.c src/formats/output.c src/formats/output.h \
	src/formats/pattern.c src/formats/perf_report.c src/formats/pytest.c src/formats/regex.c src/formats/regex.h \
	src/formats/rows.c src/formats/rows.h \
	src/init/command/benchmark.c src/init/command/benchmark.h src/init/command/check.c src/init/command/check.h \
	src/init/command/cmake.c src/init/command/cmake.h src/init/command/columns.c src/init/command/columns.h \
	src/init/command/launch.c src/init/command/launch.h src/init/command/makefile.c src/init/command/makefile.h \
	src/init/command/numbers.c src/init/command/numbers.h src/init/command/printed.c src/init/command/printed.h \
	src/init/command/reading.c src/init/command/reading.h src/init/command/sentence.c src/init/command/sentence.h \
	src/init/command/table.c src/init/command/table.h src/init/command/trial.c src/init/command/trial.h \
	src/init/command/words.c src/init/command/words.h src/init/harnessed.c src/init/harnessed.h src/init/init.c \
	src/init/project.c src/init/project.h src/init/search.c src/init/search.h src/init/sources.c \
	src/init/sources.h \
	src/import/benchmarks.c src/import/candidates.c src/import/evaluation.c src/import/evaluation.h \
	src/import/flashinfer/dataset.c src/import/flashinfer/dataset.h src/import/flashinfer/recipe.c \
	src/import/flashinfer/recipe.h src/import/flashinfer/safetensors.c src/import/flashinfer/safetensors.h \
	src/import/flashinfer/trace.c src/import/flashinfer/trace.h src/import/flashinfer/traces.c \
	src/import/history.c src/import/history.h src/import/import.c src/import/importer.c src/import/importer.h \
	src/import/input.h src/import/kernelindex.c src/import/problem.c src/import/problem.h src/import/reported.c \
	src/import/reported.h src/import/scan.c src/import/scan.h src/import/timings.c \
	src/process/attended.c src/process/attended.h src/process/child.c src/process/child.h src/process/command.h \
	src/process/descendants.c src/process/descendants.h src/process/ipc.c src/process/ipc.h src/process/limits.c \
	src/process/limits.h src/process/linux.c src/process/memory.c src/process/memory.h src/process/open_each.c \
	src/process/process.c src/process/process.h src/process/ticker.c src/process/ticker.h \
	src/sandbox/bubblewrap.c src/sandbox/bubblewrap.h src/sandbox/compilers.c src/sandbox/compilers.h \
	src/sandbox/mounts.c src/sandbox/mounts.h src/sandbox/remedy.c src/sandbox/remedy.h src/sandbox/sandbox.c \
	src/sandbox/sandbox.h src/sandbox/scrub.c src/sandbox/scrub.h src/sandbox/tools.c src/sandbox/tools.h \
	src/device/architecture.c src/device/architecture.h src/device/calibrate.c src/device/calibrate.h \
	src/device/calibrate_cpu.c src/device/calibrate_gpu.c src/device/driver.c src/device/driver.h \
	src/device/host.c src/device/host.h src/device/monitor.c src/device/monitor.h src/device/nvml.c \
	src/device/nvml.h src/device/probe.c src/device/probe.h src/device/target.c src/device/target.h \
	src/toolchain/choice.c src/toolchain/choice.h src/toolchain/install.c src/toolchain/install.h \
	src/toolchain/lock.c src/toolchain/lock.h src/toolchain/needs.c src/toolchain/needs.h src/toolchain/python.c \
	src/toolchain/python.h src/toolchain/toolchain.c src/toolchain/toolchain.h src/toolchain/venv.c \
	src/toolchain/venv.h \
	src/env/conda.c src/env/conda.h src/env/env.c src/env/files.c src/env/files.h src/env/installer.c \
	src/env/installer.h src/env/wanted.c src/env/wanted.h src/env/wheels.c src/env/wheels.h \
	src/runner/absent.c src/runner/absent.h src/runner/audit.c src/runner/audit.h src/runner/code.c \
	src/runner/code.h src/runner/command/cases.c src/runner/command/cases.h src/runner/command/command.c \
	src/runner/command/output.c src/runner/command/output.h src/runner/command/self_check.c \
	src/runner/command/self_check.h src/runner/execution.c src/runner/execution.h src/runner/failure.h \
	src/runner/hardware.c src/runner/hardware.h src/runner/interpreter.c src/runner/interpreter.h \
	src/runner/native/compile.c src/runner/native/compile.h src/runner/native/header.c src/runner/native/header.h \
	src/runner/native/inputs.c src/runner/native/inputs.h src/runner/native/native.c src/runner/native/start.c \
	src/runner/native/start.h src/runner/outputs.c src/runner/outputs.h src/runner/runner.h src/runner/series.c \
	src/runner/series.h src/runner/tensor.c src/runner/tensor.h src/runner/torch/check.c src/runner/torch/check.h \
	src/runner/torch/report.c src/runner/torch/report.h src/runner/torch/standby.c src/runner/torch/standby.h \
	src/runner/torch/task.c src/runner/torch/task.h src/runner/torch/torch.c src/runner/triton.c \
	src/runner/triton.h src/runner/withheld.c src/runner/withheld.h src/runner/workspace.c src/runner/workspace.h \
	src/job/anonymity.c src/job/anonymity.h src/job/build.c src/job/build.h src/job/cache.c src/job/cache.h \
	src/job/doctor.c src/job/endorse.c src/job/job.c src/job/job.h src/job/options.h src/job/outlet.h \
	src/job/privacy.c src/job/privacy.h src/job/readiness.c src/job/readiness.h src/job/rebuild.c src/job/replay.c \
	src/job/replay.h src/job/rerun.c src/job/rerun.h src/job/resume.c src/job/resume.h src/job/run.c src/job/run.h \
	src/job/sources.c src/job/sources.h \
	src/review/batch.c src/review/batch.h src/review/candidates.c src/review/checkpoint.c src/review/checkpoint.h \
	src/review/executor.c src/review/executor.h src/review/many.h src/review/matrix.c src/review/review.c \
	src/review/schedule.c src/review/schedule.h src/review/slurm.c src/review/slurm.h src/review/start.c \
	src/review/tally.c src/review/tally.h

command_sources = \
	src/cli/args.c src/cli/audit.c src/cli/bundle_set.c src/cli/bundles.c src/cli/cli.h src/cli/cmd_cite.c \
	src/cli/cmd_compare.c src/cli/cmd_doctor.c src/cli/cmd_endorse.c src/cli/cmd_env.c src/cli/cmd_export.c \
	src/cli/cmd_import.c src/cli/cmd_init.c src/cli/cmd_keygen.c src/cli/cmd_list.c src/cli/cmd_pack.c \
	src/cli/cmd_rebuild.c src/cli/cmd_report.c src/cli/cmd_reproduce.c src/cli/cmd_rerun.c src/cli/cmd_run.c \
	src/cli/cmd_show.c src/cli/cmd_unpack.c src/cli/cmd_verify.c src/cli/comparison.c src/cli/findings.c \
	src/cli/keys.c src/cli/main.c src/cli/print.c src/cli/progress.c src/cli/review.c src/cli/trust.c

harness_files = \
	$(srcdir)/src/import/flashinfer/harness/flashinfer_problem.py \
	$(srcdir)/src/sandbox/harness/nvcc.sh \
	$(srcdir)/src/device/harness/calibration.ptx \
	$(srcdir)/src/toolchain/harness/kbundle_imports.py $(srcdir)/src/toolchain/harness/kbundle_installed.py \
	$(srcdir)/src/toolchain/harness/kbundle_package.py $(srcdir)/src/toolchain/harness/kbundle_project.py \
	$(srcdir)/src/toolchain/harness/kbundle_uv_build.py $(srcdir)/src/toolchain/harness/kbundle_venv.py \
	$(srcdir)/src/toolchain/harness/kbundle_withheld.py $(srcdir)/src/toolchain/harness/libraries.sh \
	$(srcdir)/src/toolchain/harness/locate.py $(srcdir)/src/toolchain/harness/needs.sh \
	$(srcdir)/src/toolchain/harness/toolchain.sh \
	$(srcdir)/src/runner/native/harness/audit.c $(srcdir)/src/runner/native/harness/backend.h \
	$(srcdir)/src/runner/native/harness/calls.c $(srcdir)/src/runner/native/harness/cpu.c \
	$(srcdir)/src/runner/native/harness/cuda.c $(srcdir)/src/runner/native/harness/files.c \
	$(srcdir)/src/runner/native/harness/kbundle_kernel.h $(srcdir)/src/runner/native/harness/kbundle_kernel_1.h \
	$(srcdir)/src/runner/native/harness/launch.h $(srcdir)/src/runner/native/harness/main.c \
	$(srcdir)/src/runner/native/harness/series.h $(srcdir)/src/runner/torch/harness/kbundle_torch/__init__.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/actions.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/audit.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/caches.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/case.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/clocks.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/compiler.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/dtypes.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/environment.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/extensions.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/faults.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/interpreter.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/loader.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/main.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/passes.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/persisting.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/precision.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/request.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/series.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/subject.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/tensors.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/timing.py \
	$(srcdir)/src/runner/torch/harness/kbundle_torch/turn.py

embedded_files = $(harness_files) $(srcdir)/src/publish/report.css
