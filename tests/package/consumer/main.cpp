bool blurs_a_row();
bool runs_a_network();

int main() { return blurs_a_row() && runs_a_network() ? 0 : 1; }
