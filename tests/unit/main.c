#include "unit.h"

#include "base/buf.h"
#include "base/json.h"

json_t *json_of(const char *text)
{
	kb_buf quoted = {0};
	json_t *value = NULL;
	kb_error err;

	kb_buf_puts(&quoted, text);
	kb_buf_replace(&quoted, "'", "\"");
	assert_int_equal(kb_json_parse(&value, quoted.data, quoted.len, &err), KB_OK);
	kb_buf_dispose(&quoted);
	return value;
}

int main(void)
{
	return test_buffers() + test_calibration() + test_comparability() + test_expression() + test_figures() +
	               test_model() + test_statistics() + test_tensor() + test_verdict() >
	       0;
}
