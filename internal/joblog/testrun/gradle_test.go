package testrun

import "testing"

func TestGradle(t *testing.T) {
	wantFollowed(t, `OkTest > starts() STANDARD_OUT
    MARK
OkTest > starts() PASSED
FlakyTest > polls() FAILED
    java.lang.AssertionError at FlakyTest.java:4
FlakyTest > polls() PASSED
BadTest > serves() FAILED
    java.lang.IllegalStateException: no reply
        at a.BadTest.serves(BadTest.java:9)
> Task :test FAILED
MARK`, "BadTest > serves(): java.lang.IllegalStateException: no reply", inPassed, outside)
}
