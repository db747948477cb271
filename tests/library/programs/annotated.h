#pragma once

// Each computes for so much CPU time.
void plain_work(int ms);
void annotated_work(int ms);
