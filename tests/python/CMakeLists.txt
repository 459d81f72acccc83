# These tests need scripts/requirements-test.txt. `./run test` installs it beside the pinned PyTorch; with a
# FLOWCURVE_PYTHON they use what that has, and are skipped if it lacks something.
add_test(NAME python_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${FLOWCURVE_PYTHON} $<TARGET_FILE:flowcurve>)
# The longest test has the highest COST, so that it starts first.
set_tests_properties(python_test PROPERTIES COST 1000 TIMEOUT 1800 SKIP_RETURN_CODE 77)
