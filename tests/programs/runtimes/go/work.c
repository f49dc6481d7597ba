/* The C side of main.go. */
void onRow(void);

static volatile unsigned long sink;

void crunch(void)
{
	for (unsigned long i = 0; i < 100000000; i++)
		sink += i;
}

void each_row(void)
{
	onRow();
	sink++;
}
