strobo_test(recorder SOURCES chunk_pool_test.cpp ledger_test.cpp leavers_test.cpp thread_registry_test.cpp
                             tick_ledger_test.cpp
            LINKS strobo_recorder rapidcheck)
