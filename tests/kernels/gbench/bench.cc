// Google Benchmark with times that the program sets itself, so that the tests can demand exact samples.
#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstdlib>

namespace
{

int launch()
{
	const char *number = std::getenv("KBUNDLE_LAUNCH");

	return number != nullptr ? static_cast<int>(std::strtol(number, nullptr, 10)) : 0;
}

void copy(benchmark::State &state)
{
	while (state.KeepRunning())
		state.SetIterationTime(static_cast<double>(state.range(0) * 1000 + launch()) * 1e-9);
}

void broken(benchmark::State &state)
{
	state.SkipWithError("out of luck");
}

} // namespace

BENCHMARK(copy)->Arg(2)->Arg(30)->UseManualTime()->Iterations(4)->Repetitions(2)->Unit(benchmark::kMicrosecond);
BENCHMARK(copy)->Name("same")->Arg(5)->UseManualTime()->Iterations(1)->Unit(benchmark::kMillisecond);
BENCHMARK(copy)->Name("same")->Arg(5)->UseManualTime()->Iterations(1);
BENCHMARK(broken);

int main(int argc, char **argv)
{
	std::puts("A banner before the JSON.");
	benchmark::Initialize(&argc, argv);
	benchmark::RunSpecifiedBenchmarks();
}
