PYTHON ?= python3
PORT ?= 8000
TEST_WORKERS ?= 2
BIN := .venv/bin
# Debian keeps haproxy in /usr/sbin.
PYTEST = OMP_NUM_THREADS=1 PATH="$$PATH:$(CURDIR)/.venv/redis/bin:/usr/sbin" $(BIN)/pytest -n $(TEST_WORKERS)

.PHONY: demo test test-replicas pytest lint install redis

demo: install
	$(BIN)/segue demo --port $(PORT) $(if $(filter-out 0,$(SIMULATE)),--simulate)

test: lint pytest

# Two trainings on a thread each get more done than one on two threads.
pytest: redis
	$(PYTEST)

# docs/replicas.md says why three tests cannot apply.
test-replicas: redis
	SEGUE_TEST_REPLICAS=1 $(PYTEST) tests/app/api tests/app/experiments/test_service.py tests/app/privacy/test_deletion.py \
		--deselect tests/app/api/test_logs.py::test_a_failed_request_has_a_line_and_by_default_no_other_does \
		--deselect tests/app/api/test_serve.py::test_it_listens_on_loopback_by_default \
		--deselect tests/app/privacy/test_deletion.py::test_training_on_the_original_file_leaves_them_out

redis: install
	sh tests/get_redis.sh "$(CURDIR)/.venv/redis"

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml deploy/install_torch.sh
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Segue needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	sh deploy/install_torch.sh $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
