package testrun

import "testing"

func TestGoogleTest(t *testing.T) {
	wantFollowed(t, `[ RUN      ] A.Ok
MARK
[       OK ] A.Ok (3 ms)
[ RUN      ] A.Bad/0
a_test.cc:9: Failure
Expected equality of these values:
  n
[  FAILED  ] A.Bad/0, where GetParam() = 4 (1500 ms)
[  FAILED  ] 1 test, listed below:
[  FAILED  ] A.Bad/0
MARK`, "A.Bad/0 (1.5s): Expected equality of these values: n", inPassed, outside)
}
