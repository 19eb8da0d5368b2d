// Holds the 8-bit floats of kbundle_kernel.h against NVIDIA's, for every value, every tie and the doubles beside those.
#include <kbundle_kernel.h>

#include <cstdio>
#include <cuda_fp8.h>
#include <vector>

static int count_wrong(int fraction_bits, __nv_fp8_interpretation_t kind)
{
	std::vector<double> values = {INFINITY, 1e300, 1e-300, 464, 465, 61440, 61441};
	double last = 0;
	int wrong = !__hisnan(__half(__nv_cvt_fp8_to_halfraw(kb_fp8_encode(NAN, fraction_bits), kind)));

	for (int bits = 0; bits < 256; bits++) {
		const double ours = kb_fp8_decode(bits, fraction_bits);
		const double theirs = __half2float(__half(__nv_cvt_fp8_to_halfraw(bits, kind)));

		wrong += isnan(theirs) ? !isnan(ours) : ours != theirs || signbit(ours) != signbit(theirs);
		if (bits < 128 && isfinite(theirs)) {
			values.insert(values.end(), {theirs, (last + theirs) / 2});
			last = theirs;
		}
	}
	for (const double value : values)
		for (const double near : {nextafter(value, 0), value, nextafter(value, INFINITY)})
			for (const double one : {near, -near})
				wrong += kb_fp8_encode(one, fraction_bits) !=
				         __nv_cvt_double_to_fp8(one, __NV_SATFINITE, kind);
	printf("%zu values up to %g, %d wrong\n", 6 * values.size(), last, wrong);
	return wrong;
}

int main()
{
	const int wrong = count_wrong(3, __NV_E4M3);

	return wrong + count_wrong(2, __NV_E5M2) > 0;
}
